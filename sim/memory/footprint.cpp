// From boxes of a tensor to ranges of addresses.
#include "nnpa/sim/memory/footprint.hpp"

#include <algorithm>

namespace nnpa::sim {
namespace {

using firmware::Box;

bool contains(const Box& outer, const Box& inner) {
  using isa::Dims;
  return std::ranges::all_of(
      std::array{&Dims::e4, &Dims::e3, &Dims::e2, &Dims::e1}, [&](firmware::Axis axis) {
        return inner.origin.*axis >= outer.origin.*axis &&
               inner.origin.*axis + inner.dims.*axis <= outer.origin.*axis + outer.dims.*axis;
      });
}

/// Lengthens a box along E2, to no more than 128 pages a range and an eighth of the cache.
Box with_following_rows(const isa::TensorView& tensor, Box box, std::uint64_t cache_bytes) {
  constexpr std::uint64_t kMostRows = 128 * isa::kSticksPerPage, kPartOfCache = 8;
  const std::uint64_t ranges = firmware::packed_sticks(tensor, {box.dims.e4, box.dims.e3, 1, box.dims.e1});
  if (tensor.layout == isa::Layout::generic) return box;
  const std::uint64_t rows = std::min({kMostRows, cache_bytes / kPartOfCache / isa::kStickBytes / ranges,
                                       std::uint64_t{tensor.dims.e2 - box.origin.e2}});
  box.dims.e2 = std::max(box.dims.e2, static_cast<std::uint32_t>(rows));
  return box;
}

/// The sticks of one column that hold a box's rows. The padding of the column goes with its last row.
struct Sticks {
  Sticks(const isa::TensorView& tensor, const Box& box) {
    const std::uint64_t rows_in_stick = tensor.layout == isa::Layout::weights ? 2 : 1;
    const std::uint64_t end_row = box.origin.e2 + box.dims.e2;
    first = box.origin.e2 / rows_in_stick;
    filled = isa::ceil_div(end_row, rows_in_stick) - first;
    spanned = end_row == tensor.dims.e2 ? tensor.padded_sticks() - first : filled;
  }

  std::uint64_t first, filled, spanned;
};

/// Calls visit(offset, bytes) for each column of sticks in the box.
template <typename Visit>
void for_each_range(const isa::TensorView& tensor, const Box& box, const Sticks& sticks, const Visit& visit) {
  const auto& [origin, dims] = box;
  const std::uint64_t first_column = origin.e1 - origin.e1 % tensor.lanes();
  for (std::uint64_t e4 = origin.e4; e4 < origin.e4 + dims.e4; ++e4) {
    for (std::uint64_t e1 = first_column; e1 < origin.e1 + dims.e1; e1 += tensor.lanes()) {
      for (std::uint64_t e3 = origin.e3; e3 < origin.e3 + dims.e3; ++e3) {
        visit(tensor.offset(e4, e3, 0, e1) + sticks.first * isa::kStickBytes,
              sticks.spanned * isa::kStickBytes);
      }
    }
  }
}

/// The same for a plain array. A part of each of many rows would be a range a row, so the array is taken to
/// be stored in strips as wide as the box. That only moves its bytes about within its own range.
template <typename Visit>
void for_each_strip(const isa::TensorView& array, const Box& box, const Visit& visit) {
  const auto& [origin, dims] = box;
  const std::uint64_t cell = isa::cell_bytes(array.type);
  const std::uint64_t rows = std::uint64_t{array.dims.e3} * array.dims.e2;
  for (std::uint64_t e4 = origin.e4; e4 < origin.e4 + dims.e4; ++e4) {
    for (std::uint64_t e3 = origin.e3; e3 < origin.e3 + dims.e3; ++e3) {
      const std::uint64_t strip = (e4 * array.dims.e1 + origin.e1) * rows;
      visit((strip + (e3 * array.dims.e2 + origin.e2) * dims.e1) * cell, cell * dims.e2 * dims.e1);
    }
  }
}

Traffic access_box(Cache& cache, const Access& whole, const isa::TensorView& tensor, const Box& box) {
  Traffic traffic;
  Access run = whole;
  run.bytes = 0;
  const auto add = [&](std::uint64_t offset, std::uint64_t bytes) {
    if (run.address + run.bytes != whole.address + offset) {
      traffic += cache.access(run);
      run.address = whole.address + offset;
      run.bytes = 0;
    }
    run.bytes += bytes;
  };
  if (tensor.layout == isa::Layout::generic) {
    for_each_strip(tensor, box, add);
  } else {
    const Sticks sticks(tensor, box);
    run.density = static_cast<double>(sticks.filled) / static_cast<double>(sticks.spanned);
    for_each_range(tensor, box, sticks, add);
  }
  return traffic += cache.access(run);
}

}  // namespace

Access whole_operand(const isa::Instruction& instruction, const OperandAddresses& addresses,
                     std::size_t operand) {
  const isa::TensorView& tensor = firmware::tensor_of(instruction, operand);
  Access access = operand < firmware::kInputs ? reading(tensor) : writing(tensor);
  access.address = addresses[operand];
  return access;
}

bool Footprint::use_whole(Cache& cache, const isa::Instruction& instruction) const {
  std::array<Access, firmware::kOperands> operands;
  std::uint64_t new_bytes = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    operands[i] = whole_operand(instruction, addresses, i);
    const std::uint64_t absent = cache.absent(operands[i]);
    if (absent != 0 && !operands[i].is_write) return false;
    new_bytes += absent;
  }
  if (new_bytes > cache.room()) return false;
  for (const Access& operand : operands) cache.access(operand);
  return true;
}

Traffic Footprint::move(Cache& cache, const isa::Instruction& instruction, const firmware::MicroOp& op) {
  if (tracking_ == Tracking::undecided)
    tracking_ = use_whole(cache, instruction) ? Tracking::whole : Tracking::by_block;
  if (tracking_ == Tracking::whole) return {};

  const isa::TensorView& tensor = firmware::tensor_of(instruction, op.operand);
  const Box& box = op.regions[op.operand].box;
  Window& window = windows_[op.operand];
  if (!contains(window.box, box)) {
    const Box ahead = with_following_rows(tensor, box, cache.capacity());
    window.owed += access_box(cache, whole_operand(instruction, addresses, op.operand), tensor, ahead);
    window.box = ahead == box ? Box{} : ahead;
  }
  const auto bytes = static_cast<double>(op.memory_bytes);
  // A sparse block can evict more than it holds.
  const double most_written_back = window.box == Box{} ? window.owed.written_back : bytes;
  const Traffic charged{std::min(window.owed.fetched, bytes),
                        std::min(window.owed.written_back, most_written_back)};
  window.owed += {-charged.fetched, -charged.written_back};
  return charged;
}

}  // namespace nnpa::sim
