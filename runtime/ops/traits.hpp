// What analyses of a graph may assume about an operator, without knowing it by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace nnpa::ops {

/// How the elements of the output come from those of the inputs.
enum class Flow : std::uint8_t {
  computes,  ///< Nothing may be assumed.
  reorders,  ///< Each element of the first input appears once, as in Reshape and Transpose.
  selects,   ///< Some elements of the first input are picked, as in Slice and Gather.
  repeats,   ///< Elements of the first input appear several times, as in Expand.
  joins,     ///< The elements of all inputs appear side by side.
  converts,  ///< The same numbers appear in another element type.
  combines,  ///< Sums, products and choices of the kind that models use to calculate an index.
};

/// Whether the output holds only numbers that an input held.
constexpr bool keeps_values(Flow flow) { return flow != Flow::computes && flow != Flow::combines; }

/// What becomes of the huge negative values of an attention mask.
enum class MaskFlow : std::uint8_t {
  ends,        ///< The output has none, as after a softmax.
  carries,     ///< They pass from an operand that is computed at run time to the output.
  introduces,  ///< They may also come in from a constant operand.
};

/// Which elements of the operands go into one element of the output.
enum class Reach : std::uint8_t {
  layer,    ///< Many, as in a product or a normalisation; or the output is not made of the operands' numbers.
  element,  ///< One of each operand, which may also have been moved, as in Add, Exp and Pad.
  pool,     ///< The sum, mean or extreme of several, as in MaxPool and ReduceSum.
};

/// What an operator does that makes the rounding of its operands or its result matter more than usual.
enum class Hazard : std::uint8_t {
  none,
  cancels,   ///< It adds or subtracts, so the result can be far smaller than the operands.
  centres,   ///< It subtracts from each row of the first input that row's own mean.
  shrinks,   ///< It multiplies, so the result can be too small for a format that holds the operands.
  squashes,  ///< Its result comes ever closer to a limit, as those of Exp, Sigmoid and Softmax do.
  repeats,   ///< It is periodic, so what counts is the operand's absolute error.
  orders,    ///< It tells which of two operands is larger.
};

/// How an operator answers to the rounding of its operands.
struct Numerics {
  Reach reach = Reach::layer;
  Hazard hazard = Hazard::none;
  /// The inputs of which every digit counts: a small relative error there changes the result wholly.
  std::vector<std::size_t> exact_inputs;
  /// The input for which the result can be infinite or undefined, though the input is finite.
  std::optional<std::size_t> singular_input;
};

/// An input that holds indices.
struct IndexInput {
  std::size_t input = 0;
  /// The input that they index, along the attribute `axis` or else the first axis. It is absent if no single
  /// axis bounds them.
  std::optional<std::size_t> table;
};

struct Traits {
  Flow flow = Flow::computes;
  MaskFlow masks = MaskFlow::ends;
  /// The first output has the first input's shape, whatever the other inputs are.
  bool keeps_shape = false;
  /// Each element of the output comes from the elements in the same place of the broadcast operands.
  bool is_pointwise = false;
  /// The node names its output's element type, which otherwise follows from its operands'.
  bool chooses_type = false;
  /// The output is a feature map: (batch, channels, positions...).
  bool makes_feature_map = false;
  /// It draws random numbers, from Builder::seed.
  bool is_random = false;
  std::vector<IndexInput> indices;
  /// The input that holds the length of each sequence in a batch.
  std::optional<std::size_t> sequence_lengths;
  /// The inputs that hold past keys and values. Their last axis is a head, and the first output's has the
  /// attribute num_heads of them.
  std::vector<std::size_t> cache_inputs;
  Numerics numerics;
};

}  // namespace nnpa::ops
