#include "nnpa/runtime/lowering/tiled_cache.hpp"

#include <cstring>

#include "nnpa/runtime/graph/memory_limit.hpp"

namespace nnpa::lowering {
namespace {

constexpr auto kStickTokens = static_cast<std::int64_t>(isa::kStickCells);

isa::TensorView matrix_view(std::int64_t rows, std::int64_t columns, std::byte* data = nullptr) {
  return {.dims = {1, 1, static_cast<std::uint32_t>(rows), static_cast<std::uint32_t>(columns)},
          .data = data};
}

}  // namespace

TiledCache::Copy& TiledCache::copy_for(const DeviceContext& context) {
  auto copy = std::ranges::find_if(copies_, [&](const Copy& known) {
    return known.backend == &context.backend() && known.has_values == context.computes_values();
  });
  if (copy == copies_.end()) copy = copies_.insert(copy, {&context.backend(), context.computes_values()});
  if (copy->revision != state_->revision())
    *copy = {.backend = copy->backend,
             .has_values = copy->has_values,
             .revision = state_->revision(),
             .spaces = std::move(copy->spaces)};
  return *copy;
}

std::int64_t TiledCache::strips_per_matrix(std::int64_t width) const {
  return of_keys_ ? 1 : isa::ceil_div(width, kStickTokens);
}

isa::TensorView TiledCache::strip_of(std::int64_t tokens, std::int64_t width) const {
  return of_keys_ ? matrix_view(width, tokens) : matrix_view(tokens, std::min(width, kStickTokens));
}

// A strip keeps its simulated addresses as it grows, as it would where they were reserved for the longest
// context. So the move costs no simulated time.
void TiledCache::reserve(Copy& copy, std::size_t strips, std::int64_t tokens, std::int64_t width) const {
  if (tokens <= copy.capacity) return;
  copy.capacity = tokens + tokens / 2;
  const std::uint64_t bytes = strip_of(copy.capacity, width).bytes();
  if (copy.has_values) MemoryLimit::check(strips * bytes, "a tiled KV cache");
  while (copy.spaces.size() < strips) copy.spaces.push_back(copy.backend->new_space());
  std::vector<backend::Allocation> larger;
  larger.reserve(strips);
  for (std::size_t i = 0; i < strips; ++i) {
    const auto backing = copy.has_values ? backend::Backing::memory : backend::Backing::addresses_only;
    std::byte* const data = larger.emplace_back(*copy.backend, bytes, backing, copy.spaces[i]).data();
    if (!copy.has_values) continue;
    std::memset(data, 0, bytes);
    if (!copy.strips.empty()) std::memcpy(data, copy.strips[i].data(), copy.strips[i].bytes());
  }
  copy.strips = std::move(larger);
}

void TiledCache::tile_rows(DeviceContext& context, Copy& copy, std::int64_t first, std::int64_t end,
                           std::int64_t width) const {
  const std::int64_t per_matrix = strips_per_matrix(width);
  const isa::TensorView whole = strip_of(end, width);
  std::vector<sim::Access> accesses;
  for (std::int64_t i = 0; i < std::ssize(copy.strips); ++i) {
    const std::int64_t column = i % per_matrix * kStickTokens;
    // Keys are tiled a stick at a time, since the first new token may lie in the middle of one.
    for (std::int64_t row = first, next = 0; row < end; row = next) {
      next = of_keys_ ? std::min(end, (row / kStickTokens + 1) * kStickTokens) : end;
      std::byte* const cells =
          copy.strips[i].data() + (of_keys_ ? whole.offset(0, 0, 0, row) : whole.offset(0, 0, row, 0));
      const isa::TensorView part =
          of_keys_ ? matrix_view(width, next - row, cells)
                   : matrix_view(next - row, std::min(width - column, kStickTokens), cells);
      const std::uint64_t lane_bytes = of_keys_ ? row % kStickTokens * sizeof(std::uint16_t) : 0;
      accesses.push_back(writing(cells - lane_bytes, used_bytes(part)));
      if (!copy.has_values) continue;
      const driver::ConversionCounts counts = driver::tile(
          state_->matrix(i / per_matrix) + row * width + column,
          of_keys_ ? driver::Strides{.e2 = 1, .e1 = width} : driver::Strides{.e2 = width, .e1 = 1}, part,
          context.cell_format(), context.overflow().saturation);
      copy.fits &= counts.saturated + counts.non_finite == 0;
    }
  }
  isa::TensorView converted = strip_of(end - first, width);
  converted.dims.e4 = copy.strips.size();
  context.backend().run_on_host(traces::HostActivity::layout, "tile",
                                context.host_costs().conversion(Conversion::tile, converted), accesses);
}

std::vector<isa::TensorView> TiledCache::strips(const DeviceCall& call, const Shape& planned,
                                                std::int64_t new_rows) {
  const std::int64_t tokens = planned.end()[-2], width = planned.back();
  const std::int64_t per_matrix = strips_per_matrix(width);
  Copy& copy = copy_for(call.context());
  const std::size_t count = element_count(planned) / (tokens * width) * per_matrix;
  reserve(copy, count, tokens, width);

  // An estimate is of a run that finds the earlier rows tiled.
  const std::int64_t earlier = call.is_estimate() ? tokens - new_rows : state_->rows();
  tile_rows(call.context(), copy, call.is_estimate() ? earlier : std::min(copy.rows, earlier),
            earlier + new_rows, width);
  copy.rows = earlier + new_rows;
  if (!copy.fits) throw RangeViolation();

  std::vector<isa::TensorView> views;
  views.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    views.push_back(strip_of(tokens, width - static_cast<std::int64_t>(i) % per_matrix * kStickTokens));
    views.back().data = copy.strips[i].data();
  }
  return views;
}

}  // namespace nnpa::lowering
