#include "nnpa/runtime/lowering/parts.hpp"

#include <cstring>

namespace nnpa::lowering {
namespace {

// Addresses run through E4, the sticks of E1, E3 and E2. Outside the innermost of these that a contiguous box
// cuts short, it has room for only one index.
bool lies_in_place(const isa::TensorView& whole, const Box& box) {
  const isa::Dims size = box.size;
  if (box.e3 < 0 || box.e2 < 0 || box.e3 + size.e3 > whole.dims.e3 || box.e2 + size.e2 > whole.dims.e2)
    return false;
  const bool one_column = size.e4 == 1 && size.e1 <= whole.lanes();
  if (size.e2 != whole.dims.e2) return one_column && size.e3 == 1 && box.e2 % isa::kSticksPerPage == 0;
  if (size.e3 != whole.dims.e3) return one_column;
  return size.e1 == whole.dims.e1 || size.e4 == 1;
}

// Calls visit(e4, e3, e1) for each line of sticks along E2.
template <typename Visit>
void for_each_line(const isa::TensorView& view, const Visit& visit) {
  for (std::int64_t e4 = 0; e4 < view.dims.e4; ++e4) {
    for (std::int64_t e1 = 0; e1 < view.dims.e1; e1 += static_cast<std::int64_t>(view.lanes())) {
      for (std::int64_t e3 = 0; e3 < view.dims.e3; ++e3) visit(e4, e3, e1);
    }
  }
}

// Where the cells of a box that are within the tensor lie.
std::vector<sim::Access> ranges_of(const isa::TensorView& whole, const Box& box, bool is_write) {
  const auto within = [](std::int64_t first, std::int64_t size, std::int64_t limit) {
    const std::int64_t start = std::clamp<std::int64_t>(first, 0, limit);
    return std::pair(start, static_cast<std::uint32_t>(std::clamp(first + size, start, limit) - start));
  };
  const auto planes = within(box.e3, box.size.e3, whole.dims.e3);
  const auto rows = within(box.e2, box.size.e2, whole.dims.e2);
  // Whole planes follow one another, and so make one range.
  const bool joins = rows.second == whole.dims.e2;
  std::vector<sim::Access> ranges;
  if (planes.second == 0 || rows.second == 0) return ranges;
  isa::TensorView starts = whole;
  starts.dims = {box.size.e4, joins ? 1 : planes.second, 1, box.size.e1};
  for_each_line(starts, [&](std::int64_t e4, std::int64_t e3, std::int64_t e1) {
    std::byte* const start =
        whole.data + whole.offset(box.e4 + e4, planes.first + e3, rows.first, box.e1 + e1);
    ranges.push_back(joins ? sim::reading({.dims = {1, planes.second, rows.second, 1}, .data = start})
                           : reading(start, rows.second * isa::kStickBytes));
    ranges.back().is_write = is_write;
  });
  return ranges;
}

}  // namespace

Temporary::Temporary(const DeviceCall& call, isa::Dims dims, isa::DataType type)
    : call_(&call), view_{.type = type, .dims = dims} {
  auto& buffers = call.buffers_;
  while (index_ < buffers.size() && (buffers[index_].in_use || buffers[index_].bytes < view_.bytes()))
    ++index_;
  if (index_ == buffers.size()) buffers.push_back({call.context().scratch(view_.bytes()), view_.bytes()});
  buffers[index_].in_use = true;
  view_.data = buffers[index_].data;
}

Part::Part(const DeviceCall& call, const isa::TensorView& whole, const Box& box)
    : call_(&call), whole_(whole), view_(whole), box_(box) {
  if (lies_in_place(whole, box)) {
    view_.dims = box.size;
    view_.data += whole.offset(box.e4, box.e3, box.e2, box.e1);
  } else {
    view_ = copy_.emplace(call, box.size, whole.type).view();
  }
}

void Part::charge(bool stores) const {
  std::vector<sim::Access> accesses = ranges_of(whole_, box_, stores);
  accesses.push_back(stores ? sim::reading(view_) : sim::writing(view_));
  const std::uint64_t bytes = used_bytes(view_);
  call_->context().backend().run_on_host(traces::HostActivity::layout, "move part",
                                         {sim::HostKernel::copy, bytes, 2 * bytes}, accesses);
}

const isa::TensorView& Part::load(float fill) const {
  if (!copy_) return view_;
  charge(/*stores=*/false);
  if (!call_->context().computes_values()) return view_;
  const std::uint16_t border = call_->context().driver().cell(fill);
  const std::int64_t rows = box_.size.e2;
  const std::int64_t first = std::clamp<std::int64_t>(-box_.e2, 0, rows);
  const std::int64_t end = std::clamp<std::int64_t>(whole_.dims.e2 - box_.e2, first, rows);
  for_each_line(view_, [&](std::int64_t e4, std::int64_t e3, std::int64_t e1) {
    const auto stick = [&](std::int64_t row) {
      return reinterpret_cast<std::uint16_t*>(view_.data + view_.offset(e4, e3, row, e1));
    };
    const std::int64_t plane = box_.e3 + e3;
    if (plane < 0 || plane >= whole_.dims.e3 || first == end) return std::fill(stick(0), stick(rows), border);
    std::fill(stick(0), stick(first), border);
    std::memcpy(stick(first), whole_.data + whole_.offset(box_.e4 + e4, plane, box_.e2 + first, box_.e1 + e1),
                (end - first) * isa::kStickBytes);
    std::fill(stick(end), stick(rows), border);
  });
  return view_;
}

void Part::store() const {
  if (!copy_) return;
  charge(/*stores=*/true);
  if (!call_->context().computes_values()) return;
  for_each_line(view_, [&](std::int64_t e4, std::int64_t e3, std::int64_t e1) {
    std::memcpy(whole_.data + whole_.offset(box_.e4 + e4, box_.e3 + e3, box_.e2, box_.e1 + e1),
                view_.data + view_.offset(e4, e3, 0, e1), box_.size.e2 * isa::kStickBytes);
  });
}

void fold_terms(const DeviceCall& call, isa::Function function, std::uint32_t count,
                const isa::TensorView& output,
                const std::function<void(std::uint32_t, const isa::TensorView&)>& compute) {
  if (count == 1) return compute(0, output);
  // An output may not overlap an input, so the result so far alternates between two tensors, and ends in
  // `output`.
  const Temporary term(call, output.dims);
  const Temporary spare(call, output.dims);
  const auto after = [&](std::uint32_t index) { return (count - index) % 2 == 1 ? output : spare.view(); };
  compute(0, after(0));
  for (std::uint32_t index = 1; index < count; ++index) {
    compute(index, term.view());
    call.map(function, {after(index - 1), term.view()}, after(index));
  }
}

}  // namespace nnpa::lowering
