// The boxes of each step of a matmul or convolution, and the room that they need.
#include "nnpa/firmware/matrix_schedule.hpp"

#include <utility>

namespace nnpa::firmware {
namespace {

isa::Dims stored(isa::Dims dims, bool is_transposed) {
  if (is_transposed) std::swap(dims.e2, dims.e1);
  return dims;
}

Box stored(const Box& box, bool is_transposed) {
  return {stored(box.origin, is_transposed), stored(box.dims, is_transposed)};
}

Interval piece_of(std::uint32_t whole, std::uint32_t piece, std::uint64_t index) {
  const auto start = static_cast<std::uint32_t>(index * piece);
  return {start, std::min(piece, whole - start)};
}

}  // namespace

MatrixSchedule::MatrixSchedule(const isa::Instruction& instruction, const Target& target, KnownCuts& known)
    : instruction_(&instruction),
      scratchpad_sticks_(target.scratchpad_sticks),
      array_(instruction.inputs[1].type == isa::DataType::int8 ? target.s8_array : target.fp16_array),
      is_convolution_(instruction.function == isa::Function::convolution),
      output_(instruction.outputs[0].dims) {
  const isa::Parameters& p = instruction.parameters;
  const isa::Dims a = stored(instruction.inputs[0].dims, p.transpose_a);
  const isa::Dims b = instruction.inputs[1].dims;
  depth_ = is_convolution_ ? Depth{b.e4, b.e3, a.e1} : Depth{1, 1, a.e1};
  height_ = {a.e3, output_.e3, depth_.height, p.stride_h, p.padding};
  width_ = {a.e2, output_.e2, depth_.width, is_convolution_ ? p.stride_w : 1, p.padding};

  cut_ = known.cut_for(*this, target);
  positions_ = Grid({{}, {1, output_.e3, output_.e2, 1}}, cut_.block);
  column_blocks_ = pieces(output_.e1, cut_.block.e1);
}

std::uint64_t MatrixSchedule::depth_steps(const Cut& cut) const {
  return std::uint64_t{pieces(depth_.height, cut.depth.height)} * pieces(depth_.width, cut.depth.width) *
         pieces(depth_.channels, cut.depth.channels);
}

Buffers MatrixSchedule::buffers_for(const Cut& cut) const {
  const auto& [a, b, bias] = instruction_->inputs;
  const isa::Parameters& p = instruction_->parameters;
  const bool is_one_step = cut.depth == depth_;
  const Depth held = cut.holds_a ? depth_ : cut.depth;
  const isa::Dims a_block{1, height_.most_under(cut.block.e3, held.height),
                          width_.most_under(cut.block.e2, held.width), held.channels};
  const isa::Dims b_block{cut.depth.height, cut.depth.width, cut.depth.channels, cut.block.e1};

  Buffers buffers;
  buffers.sticks = {packed_sticks(a, stored(a_block, p.transpose_a)),
                    packed_sticks(b, stored(b_block, p.transpose_b)),
                    cell_sticks({1, 1, 1, cut.block.e1}),
                    packed_sticks(instruction_->outputs[0], cut.block),
                    0,
                    is_one_step ? 0 : 2 * cell_sticks(cut.block)};

  // What is loaded only once needs no second buffer. Nor does a result that has a tile's time to drain.
  const bool has_all_positions = cut.block.e3 == output_.e3 && cut.block.e2 == output_.e2;
  const bool has_all_columns = cut.block.e1 == output_.e1;
  if (held == depth_ && has_all_positions && a.dims.e4 == 1) buffers.copies[0] = 1;
  if (is_one_step && has_all_columns && bias.dims.e4 == 1) buffers.copies[1] = 1;
  if (!is_one_step || (has_all_positions && has_all_columns)) buffers.copies[kInputs] = 1;
  return buffers;
}

BlockStep MatrixSchedule::step(std::uint64_t tile, std::uint64_t index) const {
  const std::uint64_t stack_tiles = positions_.size() * column_blocks_;
  const auto stack = static_cast<std::uint32_t>(tile / stack_tiles);
  const std::uint64_t in_stack = tile % stack_tiles;
  const std::uint64_t position =
      cut_.columns_outermost ? in_stack % positions_.size() : in_stack / column_blocks_;
  const std::uint64_t column =
      cut_.columns_outermost ? in_stack / positions_.size() : in_stack % column_blocks_;
  const Box place = positions_.at(position);
  const Interval columns = piece_of(output_.e1, cut_.block.e1, column);

  const std::uint64_t channel_steps = pieces(depth_.channels, cut_.depth.channels);
  const std::uint64_t width_steps = pieces(depth_.width, cut_.depth.width);
  const Interval channels = piece_of(depth_.channels, cut_.depth.channels, index % channel_steps);
  const Interval taps_w = piece_of(depth_.width, cut_.depth.width, index / channel_steps % width_steps);
  const Interval taps_h = piece_of(depth_.height, cut_.depth.height, index / channel_steps / width_steps);

  const bool holds = cut_.holds_a;
  const Interval a_h =
      height_.under({place.origin.e3, place.dims.e3}, holds ? Interval{0, depth_.height} : taps_h);
  const Interval a_w =
      width_.under({place.origin.e2, place.dims.e2}, holds ? Interval{0, depth_.width} : taps_w);
  const Interval a_c = holds ? Interval{0, depth_.channels} : channels;
  const std::uint32_t a_stack = instruction_->inputs[0].dims.e4 == 1 ? 0 : stack;
  const std::uint32_t b_stack = instruction_->inputs[2].dims.e4 == 1 ? 0 : stack;

  const isa::Parameters& p = instruction_->parameters;
  BlockStep step;
  step.boxes[0] = stored(Box{{a_stack, a_h.start, a_w.start, a_c.start}, {1, a_h.size, a_w.size, a_c.size}},
                         p.transpose_a);
  step.boxes[1] =
      stored(Box{{is_convolution_ ? taps_h.start : b_stack, taps_w.start, channels.start, columns.start},
                 {taps_h.size, taps_w.size, channels.size, columns.size}},
             p.transpose_b);
  step.boxes[2] = {{b_stack, 0, 0, columns.start}, {1, 1, 1, columns.size}};
  step.boxes[kInputs] = {{stack, place.origin.e3, place.origin.e2, columns.start},
                         {1, place.dims.e3, place.dims.e2, columns.size}};
  step.work = {.rows = place.dims.elements(),
               .taps = std::uint64_t{taps_h.size} * taps_w.size,
               .depth = channels.size,
               .columns = columns.size};

  const std::uint64_t steps = depth_steps(cut_);
  step.fold = fold_of(index, steps);
  step.writes_outputs = index + 1 == steps;
  if (in_stack == 0 && index == 0) {
    // An operand that all stacks share is set up only for the first. B and the bias are shared together.
    step.operands_to_set_up = kStackOperands - (a_stack == stack ? 0 : 1) - (b_stack == stack ? 0 : 2);
  }
  return step;
}

}  // namespace nnpa::firmware
