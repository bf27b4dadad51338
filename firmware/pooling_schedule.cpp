// Blocks of outputs with the input under them; a large window goes in pieces, row by row.
#include "nnpa/firmware/pooling_schedule.hpp"

namespace nnpa::firmware {

PoolingSchedule::PoolingSchedule(const isa::Instruction& instruction, const Target& target)
    : window_h_(instruction.parameters.window_h), window_w_(instruction.parameters.window_w) {
  using isa::Dims;
  // Two pieces of this size fit the smallest scratchpad.
  constexpr std::uint64_t kLeastPieceSticks = 128;
  constexpr std::uint64_t kStateSticks = 2;
  const isa::Parameters& p = instruction.parameters;
  const Dims in = instruction.inputs[0].dims;
  const Dims out = instruction.outputs[0].dims;
  height_ = {in.e3, out.e3, window_h_, p.stride_h, p.padding};
  width_ = {in.e2, out.e2, window_w_, p.stride_w, p.padding};

  const std::uint64_t wanted_sticks = std::max(kLeastPieceSticks, stream_block_sticks(cell_sticks(in)));
  const auto input_dims = [&](Dims block) {
    return Dims{block.e4, height_.most_under(block.e3, window_h_), width_.most_under(block.e2, window_w_),
                block.e1};
  };
  const auto buffers_for = [&](Dims input, Dims output) {
    return Buffers{{cell_sticks(input), 0, 0, cell_sticks(output), 0, splits_windows_ ? kStateSticks : 0}};
  };
  const auto suit = [&](Dims input, Dims output) {
    return cell_sticks(input) <= wanted_sticks &&
           buffers_for(input, output).total_sticks() <= target.scratchpad_sticks;
  };

  Dims block{1, 1, 1, std::min<std::uint32_t>(out.e1, isa::kStickCells)};
  splits_windows_ = !suit(input_dims(block), block);
  if (splits_windows_) {
    const Dims window = input_dims(block);
    const auto suits = [&](Dims piece) { return suit(piece, block); };
    piece_ = block;
    if (widen(piece_, &Dims::e2, window.e2, 1, suits)) widen(piece_, &Dims::e3, window.e3, 1, suits);
  } else {
    const auto suits = [&](Dims output) { return suit(input_dims(output), output); };
    widen(block, &Dims::e2, out.e2, 1, suits);
    widen(block, &Dims::e3, out.e3, 1, suits);
    widen(block, &Dims::e1, out.e1, isa::kStickCells, suits);
    widen(block, &Dims::e4, out.e4, 1, suits);
    piece_ = input_dims(block);
  }
  buffers_ = buffers_for(piece_, block);
  tiles_ = Grid({{}, out}, block);
}

Box PoolingSchedule::input_under(const Box& output) const {
  const Interval rows = height_.under({output.origin.e3, output.dims.e3}, {0, window_h_});
  const Interval columns = width_.under({output.origin.e2, output.dims.e2}, {0, window_w_});
  return {{output.origin.e4, rows.start, columns.start, output.origin.e1},
          {output.dims.e4, rows.size, columns.size, output.dims.e1}};
}

std::uint64_t PoolingSchedule::steps(std::uint64_t tile) const {
  return splits_windows_ ? Grid(input_under(tiles_.at(tile)), piece_).size() : 1;
}

BlockStep PoolingSchedule::step(std::uint64_t tile, std::uint64_t index) const {
  const Box output = tiles_.at(tile);
  const Grid inputs(input_under(output), piece_);
  BlockStep step;
  step.boxes[0] = inputs.at(index);
  step.boxes[kInputs] = output;
  const isa::Dims input = step.boxes[0].dims;
  step.work.sticks = cell_sticks(output.dims) * std::min(window_h_, input.e3) * std::min(window_w_, input.e2);
  step.fold = fold_of(index, inputs.size());
  step.writes_outputs = index + 1 == inputs.size();
  return step;
}

}  // namespace nnpa::firmware
