// Picks the block sizes of a matmul or convolution: the best by a rough estimate, of those that fit.
#include <limits>

#include "nnpa/firmware/matrix_schedule.hpp"

namespace nnpa::firmware {
namespace {

// A nominal machine, good enough to rank cuts. The time of the chosen one comes from running it.
constexpr double kLoadCyclesPerStick = 6;
constexpr double kStoreCyclesPerStick = 8;
constexpr double kCyclesPerStep = 150;
/// Of two cuts that both hide their loads, the one that loads less wins.
constexpr double kTrafficWeight = 0.1;

constexpr std::uint32_t kTileColumns = isa::kStickCells;
constexpr std::uint32_t kMostStepChannels = 1024;
/// Results of at most this many positions and columns are not cut unless they must be.
constexpr std::uint32_t kSmallSide = 128;

}  // namespace

MatrixSchedule::Cut MatrixSchedule::KnownCuts::cut_for(const MatrixSchedule& schedule, const Target& target) {
  isa::Instruction shape = *schedule.instruction_;
  for (isa::TensorView& input : shape.inputs) input.data = nullptr;
  for (isa::TensorView& output : shape.outputs) output.data = nullptr;
  shape.save_area = nullptr;
  for (const Entry& entry : entries_) {
    if (entry.instruction == shape && entry.target == target) return entry.cut;
  }
  return (entries_[oldest_++ % entries_.size()] = {shape, target, schedule.choose_cut()}).cut;
}

MatrixSchedule::Cut MatrixSchedule::choose_cut() const {
  const Cut whole{{1, output_.e3, output_.e2, output_.e1}, depth_};
  const bool is_small = std::uint64_t{output_.e3} * output_.e2 <= kSmallSide && output_.e1 <= kSmallSide &&
                        depth_.channels <= kSmallSide;
  if (is_small && fits(whole)) return whole;

  Choice best{.cycles = std::numeric_limits<double>::infinity()};
  std::uint32_t tried = 0;
  for (const std::uint32_t sticks : {1, 2, 3, 4, 6, 8, 16}) {
    const std::uint32_t columns = balanced(output_.e1, sticks * kTileColumns, kTileColumns);
    if (columns != tried) try_depths(columns, best);
    tried = columns;
  }
  return best.cut;
}

/// An axis of the sum is cut only where those before it are one wide, which keeps the order of summation.
void MatrixSchedule::try_depths(std::uint32_t columns, Choice& best) const {
  const isa::Dims block{1, 1, 1, columns};
  const auto try_depth = [&](Depth depth) {
    try_positions({block, depth, false}, best);
    try_positions({block, depth, true}, best);
  };
  try_positions({block, depth_}, best);
  if (depth_.height > 1) try_depth({1, depth_.width, depth_.channels});
  if (depth_.width > 1) try_depth({1, 1, depth_.channels});
  const auto lanes = static_cast<std::uint32_t>(instruction_->inputs[0].lanes());
  for (std::uint32_t channels = lanes; channels < depth_.channels && channels <= kMostStepChannels;
       channels *= 2) {
    try_depth({1, 1, balanced(depth_.channels, channels, lanes)});
  }
}

void MatrixSchedule::try_positions(Cut cut, Choice& best) const {
  // A matmul's rows go by whole pages, or by sticks where they lie along E1.
  std::uint32_t unit = instruction_->parameters.transpose_a ? isa::kStickCells : isa::kSticksPerPage;
  if (is_convolution_) unit = 1;
  const auto fits_with = [&](isa::Dims block) { return fits({block, cut.depth, cut.holds_a}); };

  Axis axis = &isa::Dims::e2;
  if (output_.e3 > 1 && fits_with({1, 1, output_.e2, cut.block.e1})) {
    cut.block.e2 = output_.e2;
    axis = &isa::Dims::e3;
  }
  cut.block.*axis = std::min(unit, output_.*axis);
  // The whole may fit where a part does not, as it needs no second buffer.
  const bool least_fits = fits(cut);
  if (!least_fits) cut.block.*axis = output_.*axis;
  if (!least_fits && !fits(cut)) return;
  widen(cut.block, axis, output_.*axis, unit, fits_with);

  // Smaller blocks fill and drain the pipeline sooner.
  for (int halvings = 0; halvings < 3; ++halvings) {
    if (halvings == 0 || fits(cut)) {
      const double cycles = estimate_cycles(cut);
      if (cycles < best.cycles) best = {cut, cycles};
    }
    if (cut.block.*axis <= unit || cut.block.e3 * cut.block.e2 < kSmallSide) break;
    cut.block.*axis = balanced(output_.*axis, pieces(cut.block.*axis, 2), unit);
  }
}

double MatrixSchedule::estimate_cycles(Cut& cut) const {
  const Buffers buffers = buffers_for(cut);
  const double load_a = kLoadCyclesPerStick * static_cast<double>(buffers.sticks[0]);
  const double load_b = kLoadCyclesPerStick * static_cast<double>(buffers.sticks[1]);
  const double store = kStoreCyclesPerStick * static_cast<double>(buffers.sticks[kInputs]);
  const double compute = static_cast<double>(cut.depth.height) * cut.depth.width *
                         pieces(cut.depth.channels, array_.rows) * pieces(cut.block.e1, array_.columns) *
                         std::max(cut.block.e3 * cut.block.e2, array_.rows);

  const double stacks = output_.e4;
  const double places =
      static_cast<double>(pieces(output_.e3, cut.block.e3)) * pieces(output_.e2, cut.block.e2);
  const double columns = pieces(output_.e1, cut.block.e1);
  const double tiles = places * columns;
  const auto depth = static_cast<double>(depth_steps(cut));
  const double steps = stacks * tiles * depth;

  // An operand stays in the scratchpad for as long as consecutive steps need the same box of it.
  const auto loads = [&](bool columns_outermost) {
    double a_loads = steps;
    double b_loads = steps;
    if (cut.holds_a || depth == 1) a_loads = stacks * (columns_outermost && places > 1 ? tiles : places);
    if (depth == 1) b_loads = stacks * (!columns_outermost && columns > 1 ? tiles : columns);
    return (buffers.copies[0] == 1 ? 1 : a_loads) * load_a + (buffers.copies[1] == 1 ? 1 : b_loads) * load_b;
  };
  cut.columns_outermost = loads(true) <= loads(false);
  const double all_loads = loads(cut.columns_outermost);

  const double load_bound = all_loads + compute + store;
  const double compute_bound = load_a + load_b + steps * compute + stacks * store;
  const double store_bound = load_a + load_b + depth * compute + stacks * tiles * store;
  return std::max({load_bound, compute_bound, store_bound}) + kCyclesPerStep * steps +
         kTrafficWeight * all_loads;
}

}  // namespace nnpa::firmware
