// LayerNormalization, and the instance and group normalisations that are built on it.
#include <cmath>

#include "nnpa/runtime/ops/nn/operands.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

std::int64_t first_normalized_axis(const NodeView& node) {
  return normalize_axis(node.attributes().integer("axis", -1), node.type(0).rank());
}

void layer_norm_fp64(const double* x, double* y, Index rows, Index columns, const double* gain,
                     const double* bias, const kernels::LayerNorm& norm) {
  for (Index row = 0; row < rows; ++row, x += columns, y += columns) {
    double mean = 0, variance = 0;
    for (Index i = 0; i < columns; ++i) mean += x[i];
    mean /= columns;
    for (Index i = 0; i < columns; ++i) variance += (x[i] - mean) * (x[i] - mean);
    const double inverse = 1 / std::sqrt(variance / columns + norm.epsilon);
    for (Index i = 0; i < columns; ++i)
      y[i] = (x[i] - mean) * inverse * gain[i] + (bias != nullptr ? bias[i] : 0);
    if (norm.mean != nullptr) norm.mean[row] = mean;
    if (norm.inverse_deviation != nullptr) norm.inverse_deviation[row] = inverse;
  }
}

Prepared prepare_layer_norm(const NodeView& node) {
  const DType dtype = shared_float_dtype(node, {1, 2});
  const Shape& shape = node.shape(0);
  const std::int64_t axis = first_normalized_axis(node);
  const Index rows = axes_size(shape, 0, axis), columns = axes_size(shape, axis, std::ssize(shape));
  require(node.type(1).size() == columns && (!node.has(2) || node.type(2).size() == columns),
          "the scale and the bias need ", columns, " values");

  Prepared prepared{.outputs = {node.type(0)}, .cost = {{HostKernel::normalize, rows * columns}}};
  const bool with_statistics = node.wants(1) || node.wants(2);
  if (with_statistics) {
    TensorType statistic{DType::float32, shape};
    std::fill(statistic.shape.begin() + axis, statistic.shape.end(), 1);
    prepared.outputs.resize(node.wants(2) ? 3 : 2, statistic);
  }
  prepared.kernel = [=, epsilon = node.attributes().real("epsilon", 1e-5F)](const KernelArgs& args) {
    kernels::LayerNorm norm{.epsilon = epsilon};
    if (args.outputs.size() > 1) norm.mean = args.out<float>(1);
    if (args.outputs.size() > 2) norm.inverse_deviation = args.out<float>(2);
    if (dtype == DType::float64) {
      layer_norm_fp64(args.in<double>(0), args.out<double>(), rows, columns, args.in<double>(1),
                      args.in<double>(2), norm);
      return;
    }
    norm.gain = args.in<float>(1);
    norm.bias = args.in<float>(2);
    kernels::layer_norm(args.in<float>(0), args.out<float>(), rows, columns, norm);
  };
  return prepared;
}

/// x / sqrt(mean x^2 + epsilon) * gain, over the last axis and in one pass.
Prepared prepare_rms_norm(const NodeView& node) {
  const Index size = node.type(0).size(), columns = node.type(0).dim(-1);
  require(node.dtype(0) == DType::float32 && node.type(1) == TensorType{DType::float32, {columns}},
          "it takes fp32 rows and a gain for each column");
  const auto kernel = [=, epsilon = node.attributes().real("epsilon")](const KernelArgs& args) {
    const auto* gain = args.in<float>(1);
    kernels::parallel_for(size / columns, grain_for(columns), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const float* x = args.in<float>(0) + row * columns;
        float* y = args.out<float>() + row * columns;
        double squares = 0;
        for (Index i = 0; i < columns; ++i) squares += double{x[i]} * x[i];
        const auto inverse = static_cast<float>(1 / std::sqrt(squares / columns + epsilon));
        for (Index i = 0; i < columns; ++i) y[i] = x[i] * inverse * gain[i];
      }
    });
  };
  return {{node.type(0)}, kernel, {{HostKernel::normalize, size}}};
}

/// A scale or bias that is not one value a column is applied afterwards.
ValueIds expand_layer_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Shape& shape = node.shape(0);
  const TensorType row{node.dtype(0), Shape(shape.begin() + first_normalized_axis(node), shape.end())};
  bool by_column = true;
  for (const std::size_t input : {1, 2}) {
    if (!node.has(input)) continue;
    require(broadcast_shapes(shape, node.shape(input)) == shape, "input ", input, ", of shape ",
            node.shape(input), ", does not broadcast to ", shape);
    by_column &= node.type(input).size() == row.size() &&
                 element_count(broadcast_shapes(row.shape, node.shape(input))) == row.size();
  }
  if (by_column) return {};

  ValueIds outputs = builder.emit("LayerNormalization", {inputs[0], filled(builder, 1, row)},
                                  node.attributes(), node.output_count());
  outputs[0] = builder.op("Mul", {outputs[0], inputs[1]});
  if (node.has(2)) outputs[0] = builder.op("Add", {outputs[0], inputs[2]});
  return outputs;
}

/// The scale and the bias have `parameters` values, each for an equal share of the channels.
ValueIds normalize_groups(const NodeView& node, const ValueIds& inputs, Builder& builder, Index groups,
                          Index parameters) {
  const DType dtype = shared_float_dtype(node, {1, 2});
  const Shape& shape = node.shape(0);
  require_shape(node, 1, "the scale", {parameters});
  require_shape(node, 2, "the bias", {parameters});
  if (node.type(0).size() == 0) return {inputs[0]};
  require(groups > 0 && shape[1] % groups == 0, shape[1], " channels do not make ", groups, " groups");

  const Index sample = node.type(0).size() / shape[0];
  ValueId y = builder.reshape(inputs[0], {shape[0], groups, sample / groups});
  y = builder.op("LayerNormalization", {y, filled(builder, 1, {dtype, {sample / groups}})},
                 {{"epsilon", node.attributes().real("epsilon", 1e-5F)}});
  y = builder.reshape(y, {shape[0], parameters, sample / parameters});
  y = builder.op("Mul", {y, builder.reshape(inputs[1], {parameters, 1})});
  y = builder.op("Add", {y, builder.reshape(inputs[2], {parameters, 1})});
  return {builder.reshape(y, shape)};
}

ValueIds expand_instance_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Index channels = node.type(0).dim(1);
  return normalize_groups(node, inputs, builder, channels, channels);
}

ValueIds expand_group_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Index channels = node.type(0).dim(1), groups = node.attributes().integer("num_groups");
  // Opset 18 has a scale for each group, but exporters also wrote one for each channel under it.
  const bool by_group = node.opset() < 21 && node.type(1).size() == groups;
  return normalize_groups(node, inputs, builder, groups, by_group ? groups : channels);
}

}  // namespace

void register_layer_norm(Registry& registry) {
  registry.add({.name = "LayerNormalization",
                .min_inputs = 2,
                .max_inputs = 3,
                .prepare = prepare_layer_norm,
                .expand = expand_layer_norm,
                .traits = {.numerics = {.hazard = Hazard::centres}},
                .known_attributes = {"stash_type"}});
  registry.add(
      {.name = "nnpa::RMSLayerNormalization", .min_inputs = 2, .max_inputs = 2, .prepare = prepare_rms_norm});
  registry.add(
      {.name = "InstanceNormalization", .min_inputs = 3, .max_inputs = 3, .expand = expand_instance_norm});
  registry.add({.name = "GroupNormalization",
                .min_inputs = 3,
                .max_inputs = 3,
                .expand = expand_group_norm,
                .known_attributes = {"stash_type"}});
}

}  // namespace nnpa::ops
