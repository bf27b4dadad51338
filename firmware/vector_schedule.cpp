// Blocks of whole rows where they fit; otherwise pieces of rows, folded into a running state.
#include "nnpa/firmware/vector_schedule.hpp"

namespace nnpa::firmware {
namespace {

constexpr std::uint64_t kRowStateBytes = 16;
/// For the maximum, the sum and the results.
constexpr std::uint64_t kSoftmaxPasses = 3;

}  // namespace

VectorSchedule::VectorSchedule(const isa::Instruction& instruction, const Target& target)
    : instruction_(&instruction), info_(isa::find_function(instruction.function)) {
  using isa::Dims;
  const bool has_gates = info_->family == isa::Family::gates;
  domain_ = has_gates ? instruction.outputs[0].dims : instruction.inputs[0].dims;

  const auto lanes = static_cast<std::uint32_t>(std::max(isa::kStickCells, instruction.outputs[0].lanes()));
  const std::uint32_t page_rows = std::min<std::uint32_t>(domain_.e2, isa::kSticksPerPage);
  const std::uint64_t wanted_sticks = stream_block_sticks(cell_sticks(domain_));
  const auto fits = [&](Dims block) { return buffers_for(block).total_sticks() <= target.scratchpad_sticks; };
  const auto suits = [&](Dims block) { return cell_sticks(block) <= wanted_sticks && fits(block); };

  const Dims stick{1, 1, 1, std::min(lanes, domain_.e1)};
  block_ = with_whole_reduction(stick);
  if (fits(block_)) {
    const bool fills_pages = widen(block_, &Dims::e2, page_rows, 1, fits);
    widen(block_, &Dims::e1, domain_.e1, lanes, suits);
    if (fills_pages) widen(block_, &Dims::e2, domain_.e2, isa::kSticksPerPage, suits);
    widen(block_, &Dims::e3, domain_.e3, 1, suits);
    widen(block_, &Dims::e4, domain_.e4, 1, suits);
  } else if (info_->reduces == isa::Extent::entry) {
    // The pieces must follow one another in memory, which is the order of summation.
    block_ = stick;
    if (widen(block_, &Dims::e2, domain_.e2, isa::kSticksPerPage, suits) &&
        widen(block_, &Dims::e3, domain_.e3, 1, suits)) {
      widen(block_, &Dims::e1, domain_.e1, lanes, suits);
    }
  } else {
    block_ = {1, 1, page_rows, stick.e1};
    widen(block_, &Dims::e1, domain_.e1, lanes, suits);
  }

  const Dims tile = with_whole_reduction(block_);
  tiles_ = Grid({{}, domain_}, tile);
  pieces_ = Grid({{}, tile}, block_).size();
  if (pieces_ > 1 && instruction.function == isa::Function::softmax) passes_ = kSoftmaxPasses;
}

isa::Dims VectorSchedule::with_whole_reduction(isa::Dims block) const {
  switch (info_->reduces) {
    case isa::Extent::entry: return {block.e4, domain_.e3, domain_.e2, domain_.e1};
    case isa::Extent::row: return {block.e4, block.e3, block.e2, domain_.e1};
    default: return block;
  }
}

/// Where an operand's size is not the domain's, it is broadcast, reduced or a set of gates: all of it counts.
Box VectorSchedule::operand_box(std::size_t operand, const Box& box) const {
  const isa::Dims dims = tensor_of(*instruction_, operand).dims;
  if (dims == domain_) return box;
  Box own{{}, dims};
  for (const Axis axis : {&isa::Dims::e4, &isa::Dims::e3, &isa::Dims::e2, &isa::Dims::e1}) {
    if (dims.*axis != domain_.*axis) continue;
    own.origin.*axis = box.origin.*axis;
    own.dims.*axis = box.dims.*axis;
  }
  return own;
}

Buffers VectorSchedule::buffers_for(isa::Dims block) const {
  Buffers buffers;
  for (std::size_t i = 0; i < kOperands; ++i) {
    buffers.sticks[i] = packed_sticks(tensor_of(*instruction_, i), operand_box(i, {{}, block}).dims);
  }
  if (with_whole_reduction(block) != block) {
    const std::uint64_t states = info_->reduces == isa::Extent::entry ? 1 : block.e2;
    buffers.sticks[Buffers::kState] = isa::ceil_div(states * kRowStateBytes, isa::kStickBytes);
  }
  return buffers;
}

std::uint64_t VectorSchedule::rows_started(const Box& box) const {
  if (box.origin.e1 != 0) return 0;
  if (info_->works_across == isa::Extent::entry) {
    return box.origin.e3 == 0 && box.origin.e2 == 0 ? box.dims.e4 : 0;
  }
  return std::uint64_t{box.dims.e4} * box.dims.e3 * box.dims.e2;
}

BlockStep VectorSchedule::step(std::uint64_t tile, std::uint64_t index) const {
  Box box = tiles_.at(tile);
  const std::uint64_t pass = index / pieces_;
  if (pieces_ > 1) box = Grid(box, block_).at(index % pieces_);

  BlockStep step;
  for (std::size_t i = 0; i < kOperands; ++i) step.boxes[i] = operand_box(i, box);
  step.work = {.rows = pass == 0 ? rows_started(box) : 0,
               .sticks = isa::ceil_div(cell_sticks(box.dims), passes_)};
  step.fold = pass == 0 ? fold_of(index, pieces_) : (pass == 1 ? Fold::second_pass : Fold::done);
  step.writes_outputs = passes_ > 1 ? step.fold == Fold::done : index + 1 == pieces_;
  return step;
}

}  // namespace nnpa::firmware
