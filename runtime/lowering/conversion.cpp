#include "nnpa/runtime/lowering/conversion.hpp"

#include <algorithm>

namespace nnpa::lowering {
namespace {

// A Tiling may spread E4 over several runs, but the driver takes one stride for E4. So this calls
// visit(host offset, strides, part) for each part of the tensor in which only the innermost run varies.
// Entries that share rows are parts of their own, so that no two threads write one element.
template <typename Visit>
void for_each_part(const Tiling& tiling, const isa::TensorView& whole, const Visit& visit) {
  const bool has_inner = !tiling.stack.empty() &&
                         std::ranges::none_of(tiling.stack, [&](Run run) { return overlaps(tiling, run); });
  const Run inner = has_inner ? tiling.stack.back() : Run{};
  const driver::Strides strides{inner.stride, tiling.e3.stride, tiling.e2.stride, tiling.e1.stride};
  isa::TensorView part = whole;
  part.dims.e4 = inner.extent;
  for (std::int64_t index = 0; index < whole.dims.e4 / inner.extent; ++index) {
    std::int64_t offset = 0;
    std::int64_t rest = index;
    for (std::int64_t level = std::ssize(tiling.stack) - (has_inner ? 2 : 1); level >= 0; --level) {
      offset += rest % tiling.stack[level].extent * tiling.stack[level].stride;
      rest /= tiling.stack[level].extent;
    }
    part.data = whole.data + index * part.bytes();
    visit(offset, strides, part);
  }
}

}  // namespace

driver::ConversionCounts write_cells(const float* source, const Tiling& tiling, const isa::TensorView& target,
                                     isa::CellFormat format, driver::Overflow overflow) {
  driver::ConversionCounts total;
  for_each_part(tiling, target,
                [&](std::int64_t offset, driver::Strides strides, const isa::TensorView& part) {
                  const auto counts = driver::tile(source + offset, strides, part, format, overflow);
                  total.saturated += counts.saturated;
                  total.non_finite += counts.non_finite;
                });
  return total;
}

void write_codes(const std::int8_t* source, const Tiling& tiling, const isa::TensorView& target) {
  for_each_part(tiling, target,
                [&](std::int64_t offset, driver::Strides strides, const isa::TensorView& part) {
                  driver::tile(source + offset, strides, part);
                });
}

void read_cells(const std::byte* source, const Tiling& tiling, float* target, isa::CellFormat format) {
  for_each_part(tiling, tiling.view(const_cast<std::byte*>(source)),
                [&](std::int64_t offset, driver::Strides strides, const isa::TensorView& part) {
                  driver::untile(part, target + offset, strides, format);
                });
}

void read_sums(const isa::TensorView& source, const Tiling& tiling, std::int32_t* target) {
  for_each_part(tiling, source,
                [&](std::int64_t offset, driver::Strides strides, const isa::TensorView& part) {
                  driver::untile(part, target + offset, strides);
                });
}

std::uint64_t converted_cells(const isa::TensorView& view) {
  return view.dims.elements() / view.dims.e1 * view.tiles() * view.lanes();
}

}  // namespace nnpa::lowering
