#include "nnpa/runtime/ops/quantized/quantized_product.hpp"

#include <cmath>
#include <cstring>

#include "nnpa/runtime/ops/nn/patches.hpp"
#include "nnpa/runtime/ops/nn/product.hpp"
#include "nnpa/runtime/ops/quantized/codes.hpp"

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

/// Checks the types, and gives the output's.
DType product_dtype(const NodeView& node, Index channels) {
  for (const auto& [codes, zero] : {std::pair{kCodesA, kZeroA}, std::pair{kCodesB, kZeroB}}) {
    require(is_8_bit(node.dtype(codes)), "the operands must be int8 or uint8, not ",
            dtype_name(node.dtype(codes)));
    require(!node.has(zero) || node.dtype(zero) == node.dtype(codes),
            "a zero point must have its operand's type");
  }
  for (const QuantizedInput scale : {kScaleA, kScaleB, kScaleY})
    require(!node.has(scale) || node.dtype(scale) == DType::float32, "the scales must be float32");
  const bool scaled = node.has(kScaleA);
  require(node.has(kScaleB) == scaled && (scaled || !(node.has(kScaleY) || node.has(kProductBias))),
          "a scale is missing");
  if (node.has(kProductBias)) {
    const TensorType& bias = node.type(kProductBias);
    require(bias.size() == channels && (bias.dtype == DType::int32 || bias.dtype == DType::float32),
            "the bias is ", bias.describe(), ", but needs ", channels, " int32 or float32 values");
  }
  if (!node.has(kScaleY)) return scaled ? DType::float32 : DType::int32;
  if (node.type(kScaleY).size() != 1 || (node.has(kZeroY) && node.type(kZeroY).size() != 1))
    unsupported("the output must have one scale and one zero point");
  const DType codes = node.has(kZeroY) ? node.dtype(kZeroY) : DType::uint8;
  require(is_8_bit(codes), "the output's zero point must be int8 or uint8");
  return codes;
}

const Tensor& input_or_none(const KernelArgs& args, QuantizedInput input) {
  static const Tensor none;
  return args.has(input) ? args.inputs[input] : none;
}

kernels::IntegerOperand integer_operand(const KernelArgs& args, QuantizedInput codes) {
  return {.is_unsigned = args.inputs[codes].dtype() == DType::uint8};
}

/// Turns sums into the output. The sums lie in the output itself, unless that is 8-bit.
class Rescaler {
 public:
  Rescaler(const KernelArgs& args, kernels::Clamp clamp)
      : output_(args.outputs[0]),
        to_codes_(is_8_bit(output_.dtype())),
        sums_(to_codes_ ? args.scratch : output_.bytes()),
        zero_(code_at(input_or_none(args, kZeroY))),
        unit_(to_codes_ ? *args.in<float>(kScaleY) : 1),
        clamp_(clamp) {
    const DType bias = input_or_none(args, kProductBias).dtype();
    if (bias == DType::int32) integer_bias_ = args.in<std::int32_t>(kProductBias);
    if (bias == DType::float32) real_bias_ = args.in<float>(kProductBias);
    // An infinite scale would make NaN of an open limit.
    for (float* limit : {&clamp_.low, &clamp_.high})
      if (std::isfinite(*limit)) *limit /= unit_;
  }

  std::int32_t* sums() const { return reinterpret_cast<std::int32_t*>(sums_); }

  /// Finishes `count` sums from `first` on. Their channels are `channel`, `channel + channel_step`, ...
  void finish(Index first, Index count, float scale_a, const float* scales_b, Index scale_step, Index channel,
              Index channel_step) const {
    std::byte* cell = sums_ + first * sizeof(float);
    for (Index i = 0; i < count; ++i, channel += channel_step, cell += sizeof(float)) {
      std::int32_t sum = 0;
      std::memcpy(&sum, cell, sizeof sum);
      const std::int64_t biased = std::int64_t{sum} + (integer_bias_ != nullptr ? integer_bias_[channel] : 0);
      float value = static_cast<float>(biased) * (scale_a * scales_b[i * scale_step] / unit_);
      if (real_bias_ != nullptr) value += real_bias_[channel] / unit_;
      value = clamped(value, clamp_);
      std::memcpy(cell, &value, sizeof value);
    }
    if (to_codes_) quantize_into(reinterpret_cast<float*>(sums_) + first, {1, zero_}, output_, first, count);
  }

 private:
  Tensor& output_;
  bool to_codes_;
  std::byte* sums_;
  std::int32_t zero_;
  /// Values are counted in steps of the output's scale.
  float unit_;
  kernels::Clamp clamp_;
  const std::int32_t* integer_bias_ = nullptr;
  const float* real_bias_ = nullptr;
};

Prepared prepared_product(DType dtype, const Shape& output, Index multiply_adds) {
  const Index size = element_count(output);
  Prepared prepared{.outputs = {{dtype, output}}, .cost = {{HostKernel::matmul_s8, multiply_adds}}};
  if (dtype != DType::int32) prepared.cost.push_back({HostKernel::dequantize, size});
  if (is_8_bit(dtype)) {
    prepared.cost.push_back({HostKernel::quantize, size});
    prepared.scratch_bytes = size * sizeof(std::int32_t);
  }
  return prepared;
}

struct QuantizedMatMul {
  bool transpose_a, transpose_b;
  ProductShape shape;
  kernels::Clamp clamp;
  Spread scale_a, zero_a, scale_b, zero_b;

  void operator()(const KernelArgs& args) const {
    const Rescaler rescaler(args, clamp);
    shape.for_each_run([&](const BatchRun& run) {
      sum(args, run, rescaler.sums());
      if (args.has(kScaleA)) rescale(args, run, rescaler);
    });
  }

  void sum(const KernelArgs& args, const BatchRun& run, std::int32_t* sums) const {
    const Index m = shape.m, n = shape.n, k = shape.k;
    kernels::IntegerGemm problem{m,
                                 n,
                                 k,
                                 run.count,
                                 integer_operand(args, kCodesA),
                                 integer_operand(args, kCodesB),
                                 dense_matrix(sums + run.first * m * n, m, n, false, 1)};
    problem.a.values =
        dense_matrix(args.in<std::int8_t>(kCodesA) + run.a_first * m * k, m, k, transpose_a, run.a_step);
    problem.b.values =
        dense_matrix(args.in<std::int8_t>(kCodesB) + run.b_first * k * n, k, n, transpose_b, run.b_step);
    if (const auto* zeros = args.in<std::int8_t>(kZeroA))
      problem.a.zero_points = {zeros + run.a_first * zero_a.matrix_step, zero_a.step, 0,
                               run.a_step * zero_a.matrix_step};
    if (const auto* zeros = args.in<std::int8_t>(kZeroB))
      problem.b.zero_points = {zeros + run.b_first * zero_b.matrix_step, 0, zero_b.step,
                               run.b_step * zero_b.matrix_step};
    kernels::gemm(problem);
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
  const ProductShape shape(node.shape(kCodesA), node.shape(kCodesB), transpose_a, transpose_b);
  const auto by_row = [&](QuantizedInput input) {
    return spread_of(node, input, shape.m, element_count(shape.a_batch));
  };
  const auto by_column = [&](QuantizedInput input) {
    return spread_of(node, input, shape.n, element_count(shape.b_batch));
  };
  Prepared prepared = prepared_product(product_dtype(node, shape.n), shape.output, shape.multiply_adds());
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
  /// Where the patches of one image start in the scratch memory.
  std::size_t patches_at;

  void operator()(const KernelArgs& args) const {
    const Rescaler rescaler(args, clamp);
    const Index filters = shape.out_channels / shape.groups, positions = shape.patches.positions();
    kernels::IntegerGemm problem{filters,
                                 positions,
                                 shape.filter_size,
                                 shape.groups,
                                 integer_operand(args, kCodesB),
                                 integer_operand(args, kCodesA)};
    problem.a.values = dense_matrix(args.in<std::int8_t>(kCodesB), filters, shape.filter_size, false, 1);
    problem.a.zero_points = {args.in<std::int8_t>(kZeroB), zero_b.step, 0, zero_b.step * filters};
    problem.b.zero_points = {args.in<std::int8_t>(kZeroA), 0, 0};
    for (Index image = 0; image < shape.batch; ++image) {
      const std::int8_t* patches =
          args.in<std::int8_t>(kCodesA) + image * shape.channels * shape.patches.plane_size();
      if (!shape.patches.is_identity()) {
        auto* unfolded = reinterpret_cast<std::int8_t*>(args.scratch + patches_at);
        shape.patches.unfold<std::int8_t>(patches, shape.channels, code_at(input_or_none(args, kZeroA)),
                                          unfolded);
        patches = unfolded;
      }
      problem.b.values = dense_matrix(patches, shape.filter_size, positions, false, 1);
      problem.c = dense_matrix(rescaler.sums() + image * shape.out_channels * positions, filters, positions,
                               false, 1);
      kernels::gemm(problem);
    }
    if (!args.has(kScaleA)) return;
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
  const ConvShape shape(node.attributes(), node.shape(kCodesA), node.shape(kCodesB));
  for (const QuantizedInput input : {kScaleA, kZeroA})
    require(!node.has(input) || node.type(input).size() == 1,
            "the input must have one scale and one zero point");
  Prepared prepared =
      prepared_product(product_dtype(node, shape.out_channels), shape.output, shape.multiply_adds());
  prepared.kernel =
      QuantizedConv{shape, fused_clamp(node.attributes()), spread_of(node, kScaleB, shape.out_channels),
                    spread_of(node, kZeroB, shape.out_channels), prepared.scratch_bytes};
  if (!shape.patches.is_identity()) {
    const Index bytes = element_count(Shape{shape.groups, shape.patch_elements()});
    prepared.scratch_bytes += bytes;
    prepared.cost.push_back({HostKernel::copy, element_count(Shape{shape.batch, bytes})});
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
                .prepare = prepare_quantized_conv});
}

}  // namespace nnpa::ops
