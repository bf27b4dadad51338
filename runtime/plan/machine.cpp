#include "nnpa/runtime/plan/machine.hpp"

#include "nnpa/runtime/graph/memory_limit.hpp"

namespace nnpa::plan {
namespace {

// Addresses that no allocation has, for timing mode. Those from kNowhereWeights up count as weights.
constexpr std::uintptr_t kNowhere = std::uintptr_t{1} << 60;
constexpr std::uintptr_t kNowhereWeights = std::uintptr_t{1} << 61;

std::byte* as_address(std::uintptr_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr): never dereferenced.
}

// The driver takes one stride for E4, so this visits the parts of the tensor that have one:
// visit(host offset, strides, part).
template <typename Visit>
void for_each_part(const Tiling& tiling, const isa::TensorView& whole, const Visit& visit) {
  const Run inner = tiling.stack.empty() ? Run{} : tiling.stack.back();
  const driver::Strides strides{inner.stride, tiling.e3.stride, tiling.e2.stride, tiling.e1.stride};
  isa::TensorView part = whole;
  part.dims.e4 = inner.extent;
  for (std::int64_t index = 0; index < whole.dims.e4 / inner.extent; ++index) {
    std::int64_t offset = 0;
    std::int64_t rest = index;
    for (std::int64_t level = std::ssize(tiling.stack) - 2; level >= 0; --level) {
      offset += rest % tiling.stack[level].extent * tiling.stack[level].stride;
      rest /= tiling.stack[level].extent;
    }
    part.data = whole.data + index * part.bytes();
    visit(offset, strides, part);
  }
}

}  // namespace

std::byte* Arena::reserve(std::uint64_t bytes) {
  if (!pages_ || pages_->view().bytes() < bytes) {
    MemoryLimit::check(bytes, "a plan's working memory");
    pages_.reset();
    pages_.emplace(isa::Dims{static_cast<std::uint32_t>(bytes / isa::kPageBytes + 1), 1, 1, 1});
  }
  return pages_->view().data;
}

TiledWeights::TiledWeights(Tensor source, Tiling tiling, isa::TensorView spec)
    : source_(std::move(source)), tiling_(std::move(tiling)), spec_(spec) {}

TiledWeights::~TiledWeights() {
  if (declared_to_ != nullptr) declared_to_->forget_weights(tiled_->view().data);
}

sim::HostWork TiledWeights::preparation() const {
  return Machine::conversion_work(sim::HostKernel::tile, spec_);
}

Machine::Machine(const sim::Config& config, sim::Mode mode) : simulator_(config, mode), driver_(door_) {
  simulator_.declare_weights(as_address(kNowhereWeights), kNowhereWeights);
}

isa::Completion Machine::Door::execute(isa::Function function, isa::ParameterBlock& block) {
  if (!holding) return simulator.execute(function, block);
  held.push_back(isa::decode(function, block));
  return {};
}

isa::Completion Machine::side_by_side(const std::function<void()>& issue) {
  door_.held.clear();
  door_.holding = true;
  try {
    issue();
  } catch (...) {
    door_.holding = false;
    throw;
  }
  door_.holding = false;
  return simulator_.execute_side_by_side(door_.held);
}

std::byte* Machine::nowhere() { return as_address(kNowhere); }

std::byte* Machine::scratch(std::uint64_t bytes) {
  if (!computes_values()) return nowhere();
  if (scratch_used_ == scratch_.size()) scratch_.emplace_back();
  return scratch_[scratch_used_++].reserve(bytes);
}

std::optional<isa::TensorView> Machine::view_of(TiledWeights& weights) {
  isa::TensorView view = weights.spec_;
  view.data = as_address(kNowhereWeights);
  if (!computes_values()) return view;
  if (!weights.tiled_) {
    MemoryLimit::check(view.bytes(), "a tiled constant");
    const Tensor source = weights.source_.snapshot();
    driver::TiledTensor tiled(view.dims, view.type, view.layout);
    if (view.type == isa::DataType::int8) {
      for_each_part(weights.tiling_, tiled.view(),
                    [&](std::int64_t offset, driver::Strides strides, const isa::TensorView& part) {
                      driver::tile(source.data<std::int8_t>() + offset, strides, part);
                    });
    } else {
      const driver::ConversionCounts counts =
          write_cells(source.data<float>(), weights.tiling_, tiled.view());
      weights.fits_ = counts.saturated + counts.non_finite == 0;
    }
    weights.tiled_ = std::move(tiled);
    simulator_.declare_weights(weights.tiled_->view().data, view.bytes());
    weights.declared_to_ = &simulator_;
  }
  return weights.fits_ ? std::optional(weights.tiled_->view()) : std::nullopt;
}

sim::HostWork Machine::conversion_work(sim::HostKernel kernel, const isa::TensorView& view) {
  // The host converts whole sticks, however few of their cells are in use.
  const std::uint64_t cells = view.dims.elements() / view.dims.e1 * view.tiles() * view.lanes();
  return {.kernel = kernel,
          .items = cells,
          .bytes = view.dims.elements() * sizeof(float) + cells * isa::cell_bytes(view.type)};
}

driver::ConversionCounts Machine::tile(const float* source, const Tiling& tiling, std::byte* target) {
  const isa::TensorView view = tiling.view(target);
  simulator_.run_on_host(traces::HostActivity::layout, "tile", conversion_work(sim::HostKernel::tile, view));
  return computes_values() ? write_cells(source, tiling, view) : driver::ConversionCounts{};
}

void Machine::untile(const std::byte* source, const Tiling& tiling, float* target) {
  simulator_.run_on_host(traces::HostActivity::layout, "untile",
                         conversion_work(sim::HostKernel::untile, tiling.view()));
  if (computes_values()) read_cells(source, tiling, target);
}

driver::ConversionCounts Machine::write_cells(const float* source, const Tiling& tiling,
                                              const isa::TensorView& target) const {
  driver::ConversionCounts total;
  for_each_part(tiling, target,
                [&](std::int64_t offset, driver::Strides strides, const isa::TensorView& part) {
                  const auto counts =
                      driver::tile(source + offset, strides, part, cell_format(), driver::Overflow::saturate);
                  total.saturated += counts.saturated;
                  total.non_finite += counts.non_finite;
                });
  return total;
}

void Machine::read_cells(const std::byte* source, const Tiling& tiling, float* target) const {
  for_each_part(tiling, tiling.view(const_cast<std::byte*>(source)),
                [&](std::int64_t offset, driver::Strides strides, const isa::TensorView& part) {
                  driver::untile(part, target + offset, strides, cell_format());
                });
}

}  // namespace nnpa::plan
