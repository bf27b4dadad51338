#include "nnpa/runtime/ops/quantized/quantized_product.hpp"

#include <cstring>

#include "nnpa/runtime/ops/nn/patches.hpp"
#include "nnpa/runtime/ops/nn/product.hpp"
#include "nnpa/runtime/ops/quantized/codes.hpp"
#include "nnpa/runtime/ops/quantized/quantized_depthwise.hpp"

namespace nnpa::ops {
namespace {

/// Where a scale or zero point lies: at matrix * `matrix_step` + (row or column) * `step`.
struct Spread {
  Index step = 0, matrix_step = 0;
};

/// For an operand of `matrices` matrices that have `length` rows or columns each.
Spread spread_of(const NodeView& node, QuantizedInput input, Index length, Index matrices = 1) {
  if (!node.has(input) || node.type(input).size() == 1) return {};
  const Index size = node.type(input).size();
  if (size == length) return {1, 0};
  require(length > 0 && size % length == 0 && size / length == matrices, "a scale or zero point of shape ",
          node.shape(input), " does not suit ", length, " rows, columns or channels");
  return {1, length};
}

void check_product_types(const NodeView& node, Index channels) {
  const bool scaled = node.has(kScaleA), real_a = scaled && node.dtype(kOperandA) == DType::float32;
  for (const auto& [codes, zero] : {std::pair{kOperandA, kZeroA}, std::pair{kOperandB, kZeroB}}) {
    const DType found = node.has(zero) ? node.dtype(zero) : DType::int8;
    const DType dtype = codes == kOperandA && real_a ? found : node.dtype(codes);
    require(is_8_bit(dtype), "the operands must be int8 or uint8, not ", dtype_name(dtype));
    require(!node.has(zero) || found == dtype, "a zero point must have its operand's type");
  }
  require(node.has(kScaleB) == scaled && (scaled || !node.has(kProductBias)), "a scale is missing");
  require(!scaled || (node.dtype(kScaleA) == DType::float32 && node.dtype(kScaleB) == DType::float32),
          "the scales must be float32");
  if (node.has(kProductBias)) {
    const TensorType& bias = node.type(kProductBias);
    require(bias.size() == channels && (bias.dtype == DType::int32 || bias.dtype == DType::float32),
            "the bias is ", bias.describe(), ", but needs ", channels, " int32 or float32 values");
  }
}

void require_one_step_for_a(const NodeView& node) {
  for (const QuantizedInput input : {kScaleA, kZeroA})
    require(!node.has(input) || node.type(input).size() == 1, "the input needs one scale and one zero point");
}

/// The scratch memory starts with A's codes, if the product has to make them.
Prepared prepared_product(const NodeView& node, const Shape& output, Index channels, Index multiply_adds) {
  check_product_types(node, channels);
  Prepared prepared{.outputs = {{node.has(kScaleA) ? DType::float32 : DType::int32, output}},
                    .cost = {{HostKernel::matmul_s8, multiply_adds}}};
  if (node.has(kScaleA)) prepared.cost.push_back({HostKernel::dequantize, element_count(output)});
  if (node.dtype(kOperandA) == DType::float32) {
    require_one_step_for_a(node);
    prepared.cost.push_back({HostKernel::quantize, node.type(kOperandA).size()});
    prepared.scratch_bytes = node.type(kOperandA).size();
  }
  return prepared;
}

kernels::IntegerOperand operand_b(const KernelArgs& args) {
  return {{args.in<std::int8_t>(kOperandB)},
          args.inputs[kOperandB].dtype() == DType::uint8,
          {args.in<std::int8_t>(kZeroB)}};
}

kernels::IntegerOperand operand_a(const KernelArgs& args) {
  const Tensor& a = args.inputs[kOperandA];
  const auto* zeros = args.in<std::int8_t>(kZeroA);
  if (is_8_bit(a.dtype())) return {{a.data<std::int8_t>()}, a.dtype() == DType::uint8, {zeros}};
  const DType codes = zeros != nullptr ? args.inputs[kZeroA].dtype() : DType::int8;
  const QuantizationStep step{*args.in<float>(kScaleA), zeros != nullptr ? code_at(args.inputs[kZeroA]) : 0};
  quantize_as(codes, a.data<float>(), step, args.scratch, a.size());
  return {{reinterpret_cast<std::int8_t*>(args.scratch)}, codes == DType::uint8, {zeros}};
}

/// Turns the sums, which lie in the output, into real values.
class Rescaler {
 public:
  Rescaler(const KernelArgs& args, kernels::Clamp clamp) : cells_(args.out<std::byte>()), clamp_(clamp) {
    if (!args.has(kProductBias)) return;
    if (args.inputs[kProductBias].dtype() == DType::int32) {
      integer_bias_ = args.in<std::int32_t>(kProductBias);
    } else {
      real_bias_ = args.in<float>(kProductBias);
    }
  }

  /// Finishes `count` sums from `first` on. Their channels are `channel`, `channel + channel_step`, ...
  void finish(Index first, Index count, float scale_a, const float* scales_b, Index scale_step, Index channel,
              Index channel_step) const {
    const Rescaler local = *this;  // Stores through bytes could alias the members.
    std::byte* cell = cells_ + first * sizeof(float);
    for (Index i = 0; i < count; ++i, channel += channel_step, cell += sizeof(float)) {
      std::int32_t sum = 0;
      std::memcpy(&sum, cell, sizeof sum);
      const std::int64_t shift = local.integer_bias_ != nullptr ? local.integer_bias_[channel] : 0;
      float value = static_cast<float>(sum + shift) * (scale_a * scales_b[i * scale_step]);
      if (local.real_bias_ != nullptr) value += local.real_bias_[channel];
      value = std::min(std::max(value, local.clamp_.low), local.clamp_.high);
      std::memcpy(cell, &value, sizeof value);
    }
  }

 private:
  std::byte* cells_;
  kernels::Clamp clamp_;
  const std::int32_t* integer_bias_ = nullptr;
  const float* real_bias_ = nullptr;
};

struct QuantizedMatMul {
  bool transpose_a, transpose_b;
  ProductShape shape;
  kernels::Clamp clamp;
  Spread scale_a, zero_a, scale_b, zero_b;

  void operator()(const KernelArgs& args) const {
    const kernels::IntegerOperand a = operand_a(args), b = operand_b(args);
    shape.for_each_run([&](const BatchRun& run) {
      sum(a, b, run, args.out<std::int32_t>());
      if (args.has(kScaleA)) rescale(args, run, Rescaler(args, clamp));
    });
  }

  void sum(kernels::IntegerOperand a, kernels::IntegerOperand b, const BatchRun& run,
           std::int32_t* sums) const {
    const Index m = shape.m, n = shape.n, k = shape.k;
    a.values = dense_matrix(a.values.data + run.a_first * m * k, m, k, transpose_a, run.a_step);
    b.values = dense_matrix(b.values.data + run.b_first * k * n, k, n, transpose_b, run.b_step);
    a.zero_points = {a.zero_points.data + run.a_first * zero_a.matrix_step, zero_a.step, 0,
                     run.a_step * zero_a.matrix_step};
    b.zero_points = {b.zero_points.data + run.b_first * zero_b.matrix_step, 0, zero_b.step,
                     run.b_step * zero_b.matrix_step};
    kernels::gemm(kernels::IntegerGemm{m, n, k, run.count, a, b,
                                       dense_matrix(sums + run.first * m * n, m, n, false, 1)});
  }

  void rescale(const KernelArgs& args, const BatchRun& run, const Rescaler& rescaler) const {
    const float *scales_a = args.in<float>(kScaleA), *scales_b = args.in<float>(kScaleB);
    kernels::parallel_for(run.count * shape.m, grain_for(shape.n), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const Index a = run.a_first + row / shape.m * run.a_step,
                    b = run.b_first + row / shape.m * run.b_step;
        rescaler.finish((run.first * shape.m + row) * shape.n, shape.n,
                        scales_a[a * scale_a.matrix_step + row % shape.m * scale_a.step],
                        scales_b + b * scale_b.matrix_step, scale_b.step, 0, 1);
      }
    });
  }
};

Prepared prepare_quantized_matmul(const NodeView& node) {
  const bool transpose_a = node.attributes().flag("transpose_a"),
             transpose_b = node.attributes().flag("transpose_b");
  const ProductShape shape(node.shape(kOperandA), node.shape(kOperandB), transpose_a, transpose_b);
  const auto by_row = [&](QuantizedInput input) {
    return spread_of(node, input, shape.m, element_count(shape.a_batch));
  };
  const auto by_column = [&](QuantizedInput input) {
    return spread_of(node, input, shape.n, element_count(shape.b_batch));
  };
  Prepared prepared = prepared_product(node, shape.output, shape.n, shape.multiply_adds());
  prepared.kernel = QuantizedMatMul{transpose_a,
                                    transpose_b,
                                    shape,
                                    fused_clamp(node.attributes()),
                                    by_row(kScaleA),
                                    by_row(kZeroA),
                                    by_column(kScaleB),
                                    by_column(kZeroB)};
  return prepared;
}

struct QuantizedConv {
  ConvShape shape;
  kernels::Clamp clamp;
  Spread scale_b, zero_b;
  /// Where the scratch memory for the patches starts, after A's codes.
  std::size_t work_at;

  void operator()(const KernelArgs& args) const {
    sum_patches(operand_a(args), args);
    if (args.has(kScaleA)) rescale(args);
  }

  void sum_patches(const kernels::IntegerOperand& images, const KernelArgs& args) const {
    const Index filters = shape.out_channels / shape.groups, positions = shape.patches.positions();
    const std::int8_t padding = images.zero_points.data != nullptr ? *images.zero_points.data : 0;
    kernels::IntegerGemm problem{filters,      positions,       shape.filter_size,
                                 shape.groups, operand_b(args), images};
    problem.a.values = dense_matrix(problem.a.values.data, filters, shape.filter_size, false, 1);
    problem.a.zero_points = {problem.a.zero_points.data, zero_b.step, 0, zero_b.step * filters};
    problem.b.zero_points.column_stride = 0;
    for (Index image = 0; image < shape.batch; ++image) {
      const std::int8_t* patches = images.values.data + image * shape.channels * shape.patches.plane_size();
      if (!shape.patches.is_identity()) {
        auto* unfolded = reinterpret_cast<std::int8_t*>(args.scratch + work_at);
        shape.patches.unfold(patches, shape.channels, padding, unfolded);
        patches = unfolded;
      }
      problem.b.values = dense_matrix(patches, shape.filter_size, positions, false, 1);
      std::int32_t* sums = args.out<std::int32_t>() + image * shape.out_channels * positions;
      problem.c = dense_matrix(sums, filters, positions, false, 1);
      kernels::gemm(problem);
    }
  }

  void rescale(const KernelArgs& args) const {
    const Index positions = shape.patches.positions();
    const Rescaler rescaler(args, clamp);
    const float scale_a = *args.in<float>(kScaleA), *scales_b = args.in<float>(kScaleB);
    kernels::parallel_for(shape.batch * shape.out_channels, grain_for(positions),
                          [&](Index begin, Index end) {
                            for (Index plane = begin; plane < end; ++plane) {
                              const Index channel = plane % shape.out_channels;
                              rescaler.finish(plane * positions, positions, scale_a,
                                              scales_b + channel * scale_b.step, 0, channel, 0);
                            }
                          });
  }
};

Prepared prepare_quantized_conv(const NodeView& node) {
  const ConvShape shape(node.attributes(), node.shape(kOperandA), node.shape(kOperandB));
  require_one_step_for_a(node);
  Prepared prepared = prepared_product(node, shape.output, shape.out_channels, shape.multiply_adds());
  const QuantizedConv conv{shape, fused_clamp(node.attributes()),
                           spread_of(node, kScaleB, shape.out_channels),
                           spread_of(node, kZeroB, shape.out_channels), prepared.scratch_bytes};
  Index patch_bytes = 0;
  if (!shape.patches.is_identity()) {
    patch_bytes = element_count(Shape{shape.groups, shape.patch_elements()});
    prepared.cost.push_back({HostKernel::copy, element_count(Shape{shape.batch, patch_bytes})});
  }
  prepared.scratch_bytes += patch_bytes;
  prepared.kernel = conv;
  if (const auto depthwise = QuantizedDepthwise::of(shape, node.shape(kOperandA), conv.clamp)) {
    prepared.scratch_bytes = 0;
    prepared.kernel = *depthwise;
  }
  return prepared;
}

}  // namespace

void register_quantized_product(Registry& registry) {
  registry.add({.name = std::string(kQuantizedMatMul),
                .max_inputs = kQuantizedInputs,
                .prepare = prepare_quantized_matmul});
  registry.add({.name = std::string(kQuantizedConv),
                .max_inputs = kQuantizedInputs,
                .prepare = prepare_quantized_conv,
                .traits = {.makes_feature_map = true}});
}

}  // namespace nnpa::ops
