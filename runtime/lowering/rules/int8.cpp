// Quantized products on the s8 unit, and the search for a scale on the device.
#include <cmath>

#include "nnpa/runtime/lowering/rules/int8_operands.hpp"
#include "nnpa/runtime/lowering/rules/long_rows.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::lowering {
namespace {

using enum ops::QuantizedInput;
using isa::TensorView;
using sim::HostKernel;

/// The number that a cell makes of `value`.
float as_cell(const DeviceCall& call, double value) {
  const isa::CellFormat format = call.context().cell_format();
  const std::uint16_t cell = isa::encode_cell(format, static_cast<float>(value));
  if (!isa::is_finite_cell(format, cell)) throw RangeViolation();
  return isa::decode_cell(format, cell);
}

/// As as_cell, for a factor, which may not lose its precision to underflow.
float as_factor(const DeviceCall& call, double value) {
  const float rounded = as_cell(call, value);
  if (!(std::abs(rounded - value) < std::abs(value) / 256)) throw RangeViolation();
  return rounded;
}

/// The operands of one execution, and the column sums of B if A has a zero point.
struct TiledCodes {
  TensorView a, b;
  const std::int32_t* sums_of_b = nullptr;
};

class S8Product {
 public:
  explicit S8Product(Lowering& node) : product_(node) {
    const bool fixed_b = node.is_constant(kOperandB) && (!node.has(kZeroB) || node.is_constant(kZeroB));
    if (!fixed_b) return;
    weights_ = product_.constant_b(node);
    const std::uint64_t codes = node.program().elements(node.op().input(kOperandB)).identity();
    const Shape form{product_.n, product_.k, node.attributes().flag("transpose_b")};
    fixed_sums_ = node.program().weights().share<std::vector<std::int32_t>>(
        Hash().add("column sums").add(node.op().node.op).add(codes).add(form).value());
  }

  const CodeProduct& operator*() const { return product_; }
  const CodeProduct* operator->() const { return &product_; }

  TiledCodes operands(DeviceCall& call) const {
    TiledCodes codes{product_.real_a ? call.in(kOperandA) : product_.tile_a(call),
                     weights_ ? call.weights(weights_) : product_.tile_b(call)};
    if (!product_.offset_a) return codes;
    const std::int64_t columns = product_.b_stack * product_.n;
    std::int32_t* sums = weights_ ? nullptr : host_scratch<std::int32_t>(call, columns);
    if (!weights_) {
      charge_host(call, "column sums", HostKernel::reduce, columns * product_.k, columns * product_.k,
                  {sim::reading(codes.b)});
    }
    if (!call.context().computes_values()) return codes;
    if (weights_ && !fixed_sums_->empty()) return {codes.a, codes.b, fixed_sums_->data()};
    if (weights_) {
      fixed_sums_->resize(columns);
      sums = fixed_sums_->data();
    }
    product_.sum_columns(codes.b, sums);
    return {codes.a, codes.b, sums};
  }

  /// CodeProduct::excess for one column, where `cell` numbers the columns of all of B's matrices in turn.
  std::int64_t excess(const DeviceCall& call, const TiledCodes& codes, std::int64_t cell) const {
    return product_.excess(call, cell % product_.n, codes.sums_of_b != nullptr ? codes.sums_of_b[cell] : 0);
  }

  static void multiply(const DeviceCall& call, const driver::MatmulCall& whole,
                       const driver::Quantization& scales) {
    call.matmul(whole, [&](const driver::MatmulCall& piece) {
      return call.context().driver().quantized_matmul_instruction(piece, scales);
    });
  }

 private:
  CodeProduct product_;
  WeightsHandle weights_;
  std::shared_ptr<std::vector<std::int32_t>> fixed_sums_;
};

/// A quantized product whose result is real numbers. For column j the model asks for
///
///     y = scale_a * scale_b[j] * P + bias[j],   where P is the sum of (a - zero_a) * (b - zero_b[j]).
///
/// The s8 unit knows no zero points, so its integer sum is S = P + excess[j] (CodeProduct::excess). It has
/// one factor for the matrix, rec_scale_y / (rec_scale_a * rec_scale_b), and an addend for each column:
///
///     t = factor * S + addend[j],   rounded to a cell.
///
/// With one scale and no zero points that is enough: the factor is scale_a * scale_b and the addend is the
/// bias. Otherwise the addend is -factor * excess[j]. It must be taken off before t is rounded, since the
/// excess is often much larger than P. But the addend is a cell too, and its own rounding leaves a remainder:
///
///     t = factor * P + remainder[j],   where remainder[j] = factor * excess[j] + addend[j].
///
/// The host knows the remainder exactly. A BATCHNORM then gives y = gain[j] * t + shift[j], with
///
///     gain[j] = scale_a * scale_b[j] / factor,   shift[j] = bias[j] - gain[j] * remainder[j].
class RescaledProduct {
 public:
  explicit RescaledProduct(Lowering& node) : product_(node), has_bias_(node.has(kProductBias)) {
    per_channel_ = element_count(node.shape(kScaleB)) > 1;
    second_pass_ = per_channel_ || product_->offset_a || product_->doubled;
    const auto is_fixed = [&](ops::QuantizedInput input) {
      return !node.has(input) || node.is_constant(input);
    };
    const bool real_bias =
        !has_bias_ || node.program().dtype(node.op().input(kProductBias)) == DType::float32;
    fixed_rows_ = is_fixed(kProductBias) &&
                  ((real_bias && !second_pass_) ||
                   std::ranges::all_of(std::array{kScaleA, kZeroA, kOperandB, kScaleB, kZeroB}, is_fixed));
    if (const std::optional<passes::Bounds> bounds = passes::fused_bounds(node.op())) {
      need(bounds->low == 0, "the device clips only from zero");
      ceiling_ = node.ceiling(bounds->high);
    }
  }

  const CodeProduct& product() const { return *product_; }

  void operator()(DeviceCall& call) const {
    // Weights that are quantized on first use need their scale, which is a deferred constant too. Loading it
    // first keeps it, so that it is not computed twice.
    if (call.context().computes_values()) call.host_in(kScaleB).bytes();
    const TiledCodes codes = product_.operands(call);
    const std::int64_t n = product_->n, stack = product_->b_stack;
    auto* numbers = host_scratch<float>(call, (2 * stack + 1) * n);
    Rows rows{.addends = numbers, .shifts = numbers + stack * n, .gains = numbers + 2 * stack * n};
    if (call.context().computes_values()) fill(call, codes, rows);
    const TensorView tiled = tile(call, numbers, second_pass_ ? 2 * stack + 1 : stack);

    const TensorView unclamped = ceiling_ ? call.scratch(call.out().dims) : call.out();
    const TensorView sums = second_pass_ ? call.scratch(call.out().dims) : unclamped;
    S8Product::multiply(call, {codes.a, codes.b, stack_slice(tiled, 0, stack), sums}, rows.scales);
    if (second_pass_) {
      const TensorView shifts = stack_slice(tiled, stack, stack), gains = stack_slice(tiled, 2 * stack, 1);
      const std::uint32_t step = stack == 1 ? sums.dims.e4 : 1;
      for (std::uint32_t first = 0; first < sums.dims.e4; first += step) {
        call.map(isa::Function::batchnorm,
                 {stack_slice(sums, first, step), gains, stack_slice(shifts, first, 1)},
                 stack_slice(unclamped, first, step));
      }
    }
    if (ceiling_) call.map(isa::Function::relu, {unclamped}, call.out(), {.clip = *ceiling_});
  }

 private:
  struct Rows {
    float *addends, *shifts, *gains;
    driver::Quantization scales;
  };

  /// Tiles `count` rows of addends, shifts and gains. If they are the same on every run, a real program would
  /// prepare them once like weights, so no time is charged.
  TensorView tile(DeviceCall& call, const float* rows, std::int64_t count) const {
    const Tiling tiling{.stack = {{count, product_->n}}, .e1 = {product_->n, 1}};
    if (!fixed_rows_) {
      charge_host(call, "rescale rows", HostKernel::arithmetic, 2 * count * product_->n,
                  8 * count * product_->n, {writing(rows, count * product_->n)});
      return call.tile(rows, tiling, sim::Address::of(rows));
    }
    const TensorView view = call.scratch(tiling.dims());
    charge_host(call, "", HostKernel::none, 0, 0, {sim::writing(view)});
    if (call.context().computes_values()) write_cells(rows, tiling, view, call.context().cell_format());
    return view;
  }

  void fill(const DeviceCall& call, const TiledCodes& codes, Rows& rows) const {
    const std::span<const float> scales_b = call.host_in(kScaleB).values<float>();
    const double given_a = *call.host_in(kScaleA).data<float>();
    driver::Quantization& scales = rows.scales;
    if (product_->real_a) {
      scales.rec_scale_a = as_factor(call, 1 / given_a);
      scales.offset_a = product_->zero_a(call);
    }
    // The codes that the device makes are steps of the scale as it was rounded.
    const double scale_a = product_->real_a ? 1.0 / scales.rec_scale_a : given_a;
    const double widest =
        std::abs(std::ranges::max(scales_b, {}, [](float scale) { return std::abs(scale); }));
    const double wanted = scale_a * (per_channel_ ? widest : scales_b[0]) * scales.rec_scale_a;
    // The factor should be scale_a * scale_b, so rec_scale_y / rec_scale_b should be `wanted`. That ratio may
    // be too small for one cell, above all in binary16, so each of the two takes about its square root.
    // rec_scale_b is a power of two, and so only rec_scale_y is rounded.
    scales.rec_scale_b = as_factor(call, std::exp2(std::round(-std::log2(std::abs(wanted)) / 2)));
    scales.rec_scale_y = as_factor(call, wanted * scales.rec_scale_b);
    const double factor = scales.rec_scale_y / (scales.rec_scale_a * scales.rec_scale_b);

    for (std::int64_t column = 0; column < product_->n; ++column) {
      const double scale_b = scales_b[per_channel_ ? column : 0];
      double bias = 0;
      if (has_bias_) {
        const Tensor& given = call.host_in(kProductBias);
        bias = given.dtype() == DType::int32 ? given.data<std::int32_t>()[column] * given_a * scale_b
                                             : given.data<float>()[column];
      }
      rows.gains[column] = as_cell(call, scale_a * scale_b / factor);
      for (std::int64_t cell = column; cell < product_->b_stack * product_->n; cell += product_->n) {
        const double excess = factor * product_.excess(call, codes, cell);
        rows.addends[cell] = as_cell(call, second_pass_ ? -excess : bias);
        rows.shifts[cell] = as_cell(call, bias - rows.gains[column] * (excess + rows.addends[cell]));
      }
    }
  }

  S8Product product_;
  bool has_bias_, per_channel_ = false, second_pass_ = false, fixed_rows_ = false;
  std::optional<std::uint16_t> ceiling_;
};

DeviceForm lower_integer_sums(Lowering& node) {
  need(node.driver().extensions().int32_matmul,
       "its int32 result is visible, and the s8 unit rounds its sums to 16 bits");
  const S8Product product(node);
  need_descriptor(product->output);
  const WeightsHandle zeros = node.filled(
      0, {static_cast<std::uint32_t>(product->b_stack), 1, 1, static_cast<std::uint32_t>(product->n)});
  const auto run = [=](DeviceCall& call) {
    const TiledCodes codes = product.operands(call);
    const Tiling& tiling = product->output;
    const TensorView sums = call.scratch(tiling.dims(), isa::DataType::int32);
    S8Product::multiply(call, {codes.a, codes.b, call.weights(zeros), sums}, {});
    const bool corrects = product->offset_a || product->doubled;
    const std::int64_t size = sums.dims.elements();
    call.context().charge(Conversion::untile, sums);
    if (corrects) charge_host(call, "zero points", HostKernel::arithmetic, size, 8 * size);
    if (!call.context().computes_values()) return;

    const driver::Strides strides{product->m * product->n, 0, tiling.e2.stride, tiling.e1.stride};
    read_sums(sums, tiling, call.host_out().data<std::int32_t>());
    for (std::int64_t entry = 0; corrects && entry < std::max(product->a_stack, product->b_stack); ++entry) {
      for (std::int64_t column = 0; column < product->n; ++column) {
        const std::uint32_t excess =
            product.excess(call, codes, entry % product->b_stack * product->n + column);
        std::uint32_t* cells =
            call.host_out().data<std::uint32_t>() + entry * strides.e4 + column * strides.e1;
        for (std::int64_t row = 0; row < product->m; ++row) cells[row * strides.e2] -= excess;
      }
    }
  };
  return {.run = run, .uses_s8 = true, .note = "with exact int32 output"};
}

DeviceForm lower_quantized_product(Lowering& node) {
  const auto values = [&](ops::QuantizedInput input) {
    return node.has(input) ? element_count(node.shape(input)) : 1;
  };
  need(values(kOperandB) > 0, "a tensor is empty");
  need(values(kScaleA) == 1 && values(kZeroA) == 1,
       "the device takes one scale and one zero point for the left operand");
  const std::int64_t channels = node.shape(kOperandB).size() < 2 ? 1
                                : node.op().is("QuantizedConv")  ? node.output_shape()[1]
                                                                 : node.output_shape().back();
  for (const ops::QuantizedInput input : {kScaleB, kZeroB})
    need(values(input) == 1 || values(input) == channels,
         "the device takes the same scales for every matrix");
  if (!node.driver().capabilities().data_types.contains(isa::DataType::int8)) return lower_dequantized(node);
  if (!node.has(kScaleA)) return lower_integer_sums(node);

  const RescaledProduct run(node);
  const CodeProduct& product = run.product();
  std::string note = product.real_a ? "quantizes its input on the device" : "";
  if (!product.real_a && node.op().is("QuantizedConv")) note = "a matmul of patches that the host unfolds";
  if (product.doubled) note += text(note.empty() ? "" : "; ", "the weights' zero point doubles the work");
  return {.inputs = {product.real_a}, .outputs = {product.output}, .run = run, .uses_s8 = true, .note = note};
}

/// The device reduces each row, and the host the rest.
DeviceForm lower_find_scale(Lowering& node) {
  node.need_function(isa::Function::reduce, "REDUCE");
  need(!node.attributes().has("axis"), "the device finds one scale for a whole tensor");
  need(node.producer_tiling(0).has_value(), "its input is on the host");
  const isa::Dims dims = node.producer_tiling(0)->dims();
  const Tiling extremes = tile_axes({dims.e4, dims.e3, dims.e2, 1}, 1, 2, 3);
  const auto run = [=, codes = node.program().dtype(node.op().outputs[1]),
                    symmetric = node.attributes().flag("symmetric")](DeviceCall& call) {
    const std::int64_t rows = extremes.dims().elements();
    auto* found = host_scratch<float>(call, 2 * rows);
    for (const isa::ReduceOp op : {isa::ReduceOp::min, isa::ReduceOp::max}) {
      const TensorView reduced = call.scratch(extremes.dims());
      reduce_rows(call, call.in(0), reduced, op);
      charge_host(call, "read extremes", HostKernel::gather, rows, rows * isa::kStickBytes,
                  {sim::reading(reduced)});
      if (call.context().computes_values())
        read_cells(reduced.data, extremes, found + (op == isa::ReduceOp::max ? rows : 0),
                   call.context().cell_format());
    }
    if (!call.context().computes_values()) return;
    const ops::QuantizationStep step = ops::step_for(kernels::value_range(found, 2 * rows), codes, symmetric);
    *call.host_out(0).data<float>() = step.scale;
    *call.host_out(1).data<std::uint8_t>() = step.zero_point;
  };
  return {.inputs = {node.producer_tiling(0)}, .run = run, .only_if_faster = true};
}

}  // namespace

void add_int8_rules(Rules& rules) {
  rules.insert({{"QuantizedMatMul", {.lower = lower_quantized_product, .takes_codes = true}},
                {"QuantizedConv", {.lower = lower_quantized_product, .takes_codes = true}},
                {"FindScale", {.lower = lower_find_scale, .takes_codes = true}}});
}

}  // namespace nnpa::lowering
