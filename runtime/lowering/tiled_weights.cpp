#include "nnpa/runtime/lowering/tiled_weights.hpp"

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/lowering/conversion.hpp"

namespace nnpa::lowering {

TiledWeights::TiledWeights(Tensor source, Tiling tiling, isa::TensorView spec)
    : source_(std::move(source)), tiling_(std::move(tiling)), spec_(spec) {}

TiledWeights::Copy TiledWeights::make_copy(backend::Backend& backend, driver::Overflow overflow) {
  // Timing mode may want the weights both with and without values. To the cache they are the same data.
  const auto twin = std::ranges::find(copies_, &backend, &Copy::backend);
  const std::uint64_t space = twin != copies_.end() ? twin->space : backend.new_space();
  if (!backend.computes_values())
    return {&backend, space, {backend, spec_.bytes(), backend::Backing::addresses_only, space}};
  MemoryLimit::check(spec_.bytes(), "a tiled constant");
  const Tensor source = source_.snapshot();
  Copy copy{&backend, space, {backend, spec_.bytes(), backend::Backing::memory, space}, /*has_values=*/true};
  isa::TensorView target = spec_;
  target.data = copy.allocation.data();
  if (target.type == isa::DataType::int8) {
    write_codes(source.data<std::int8_t>(), tiling_, target);
  } else {
    const isa::CellFormat format = backend.extensions().cell_format;
    copy.unfit = write_cells(source.data<float>(), tiling_, target, format, overflow);
    if (!fit_) fit_ = passes::fit_in_cells(source.values<float>(), format);
  }
  return copy;
}

passes::CellFit TiledWeights::inspect(isa::CellFormat format) {
  if (source_.dtype() != DType::float32 || source_.size() > passes::kMostInspected || source_.is_absent())
    return {};
  if (!fit_) fit_ = passes::fit_in_cells(source_.snapshot().values<float>(), format);
  return *fit_;
}

TiledWeights::Tiled TiledWeights::on(backend::Backend& backend, driver::Overflow overflow) {
  const bool needs_values = backend.computes_values();
  auto copy = std::ranges::find_if(copies_, [&](const Copy& known) {
    return known.backend == &backend && known.has_values == needs_values;
  });
  if (copy == copies_.end()) copy = copies_.insert(copy, make_copy(backend, overflow));
  isa::TensorView view = spec_;
  view.data = copy->allocation.data();
  return {view, copy->unfit};
}

}  // namespace nnpa::lowering
