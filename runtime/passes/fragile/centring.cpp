// Finds where a model subtracts a mean that dwarfs the spread around it, as when it standardises a timestamp.
#include <cmath>

#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/passes/fragile/cell_fit.hpp"
#include "nnpa/runtime/passes/fragile/fragile.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

// A model scales its features to a spread of about one, so the scale after a subtraction tells the spread
// before it. Without a scale, the spread is taken to be one already.
float mean_in_spreads(const Program& program, const Tensor& mean, const Op* reader) {
  const float unscaled = extremes(mean.values<float>()).most;
  if (reader == nullptr || !(reader->is("Mul") || reader->is("Div"))) return unscaled;
  const Tensor scale =
      inspect(program, reader->input(reader->is("Mul") && program.is_constant(reader->input(0)) ? 0 : 1));
  if (!scale || element_count(broadcast_shapes(mean.shape(), scale.shape())) > kMostInspected)
    return unscaled;
  const Tensor scaled = evaluate(reader->node.op, {mean, scale});
  return extremes(scaled.values<float>()).most;
}

// The largest of the channels' means, in units of the output.
float batch_norm_mean(const Program& program, const Op& op) {
  const Tensor gain = inspect(program, op.input(1));
  const Tensor mean = inspect(program, op.input(3));
  const Tensor variance = inspect(program, op.input(4));
  if (!gain || !mean || !variance) return 0;
  const float epsilon = op.attributes().real("epsilon", 1e-5F);
  float most = 0;
  for (std::int64_t i = 0; i < mean.size(); ++i) {
    const float scale = gain.data<float>()[i] / std::sqrt(variance.data<float>()[i] + epsilon);
    most = std::max(most, std::abs(mean.data<float>()[i] * scale));
  }
  return most;
}

}  // namespace

std::vector<bool> find_centring_operations(const Program& program) {
  std::vector<const Op*> first_reader(program.value_count());
  for (const Op* op : program.schedule()) {
    for (const ValueId input : op->inputs) {
      if (input != kAbsent && first_reader[input] == nullptr) first_reader[input] = op;
    }
  }

  // A large constant that is added to what a layer gives is a bias or an anchor, not a mean.
  std::vector<bool> after_layer(program.value_count());
  std::vector<bool> centres;
  for (const Op* op : program.schedule()) {
    const bool reads_layer = std::ranges::any_of(
        op->inputs, [&](ValueId input) { return input != kAbsent && after_layer[input]; });
    // A condition, as from IsNaN, only chooses among numbers.
    for (const ValueId output : op->outputs) {
      after_layer[output] =
          program.dtype(output) != DType::boolean && (reads_layer || !is_transparent(program, *op));
    }

    float spreads = 0;
    if (op->is("BatchNormalization")) {
      // Fusion moves the mean into a product's bias, which is added before the sum is rounded.
      const bool fuses =
          program.fusable(op->input(0), "Conv") || program.fusable(op->input(0), "FusedMatMul");
      spreads = fuses ? 0 : batch_norm_mean(program, *op);
    } else if (op->traits().numerics.hazard == ops::Hazard::cancels && !reads_layer) {
      for (const ValueId input : op->inputs) {
        if (const Tensor mean = inspect(program, input))
          spreads = mean_in_spreads(program, mean, first_reader[op->outputs[0]]);
      }
    }
    centres.push_back(spreads > kMostMagnification);
  }
  return centres;
}

}  // namespace nnpa::passes
