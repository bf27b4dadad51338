// Each function's own response codes, then its rules for shapes, types and scalars.
#include <algorithm>
#include <cmath>

#include "nnpa/firmware/checker.hpp"

namespace nnpa::firmware {
namespace {

using enum Operand;
using enum isa::ResponseCode;
using isa::DataException;
using isa::DataType;
using isa::Dims;
using isa::Function;
using isa::Layout;

void require_plain_operands(Checker& check) {
  const isa::FunctionInfo& info = *isa::find_function(check.instruction().function);
  for (int i = 0; i < info.inputs; ++i) check.require_form(static_cast<Operand>(i));
  for (int i = 0; i < info.outputs; ++i) check.require_form(static_cast<Operand>(3 + i));
}

void require_clip(Checker& check) {
  check.require(check.scalar(check.parameters().clip) >= 0, DataException::scalar,
                "the clipping value must be a number that is not negative");
}

void require_int8_range(Checker& check) {
  check.require(check.parameters().clip_min < check.parameters().clip_max, DataException::scalar,
                "the lower clipping bound must be below the upper");
}

void check_elementwise(Checker& check) {
  const Function function = check.instruction().function;
  const isa::Parameters& p = check.parameters();
  const Dims in = check.tensor(input1).dims;
  require_plain_operands(check);
  if (isa::find_function(function)->inputs == 2) check.require_shape(input2, in);
  check.require_shape(output1, in);
  if (function == Function::relu) {
    require_clip(check);
    check.require(check.scalar(p.alpha) >= 0 && check.scalar(p.alpha) <= 1, DataException::scalar,
                  "the slope must be from 0 to 1");
  }
  if (function == Function::invsqrt) {
    check.require(!std::isnan(check.scalar(p.epsilon)), DataException::scalar, "epsilon must be a number");
  }
}

void check_softmax(Checker& check) {
  const isa::Parameters& p = check.parameters();
  const Dims in = check.tensor(input1).dims;
  check.require(in.e3 == 1, f000, input1, "must have E3 = 1");
  check.require(p.softmax_activation <= isa::SoftmaxActivation::log, f001, "the activation must be 0 or 1");
  check.require(p.softmax_mask <= in.e1, f002, input1, "has fewer elements along E1 than the mask");
  require_plain_operands(check);
  check.require_shape(output1, in);
}

void check_batchnorm(Checker& check) {
  const Dims in = check.tensor(input1).dims;
  require_plain_operands(check);
  check.require_shape(input2, {1, 1, 1, in.e1});
  check.require_shape(input3, {1, 1, 1, in.e1});
  check.require_shape(output1, in);
}

void check_moments(Checker& check) {
  const Dims in = check.tensor(input1).dims;
  const std::uint32_t correction = check.parameters().bessel_correction;
  require_plain_operands(check);
  check.require_shape(output1, {in.e4, 1, 1, 1});
  check.require_shape(output2, {in.e4, 1, 1, 1});
  check.require(correction <= 1, DataException::scalar, "the Bessel correction must be 0 or 1");
  check.require(correction == 0 || in != Dims{in.e4, 1, 1, 1}, DataException::scalar,
                "a sample variance needs more than one element");
}

void check_layernorm(Checker& check) {
  const isa::Parameters& p = check.parameters();
  const Dims in = check.tensor(input1).dims;
  require_plain_operands(check);
  check.require_shape(input2, {in.e4, 1, 1, 1});
  check.require_shape(input3, {in.e4, 1, 1, 1});
  check.require_shape(output1, in);
  check.require(!std::isnan(check.scalar(p.beta)), DataException::scalar, "beta must be a number");
  check.require(!std::isnan(check.scalar(p.gamma)), DataException::scalar, "gamma must be a number");
  check.require(!std::isnan(check.scalar(p.epsilon)), DataException::scalar, "epsilon must be a number");
}

void check_norm(Checker& check) {
  const Dims in = check.tensor(input1).dims;
  require_plain_operands(check);
  check.require_shape(input1, {in.e4, 1, in.e2, in.e1});
  check.require_shape(input2, in);
  check.require_shape(output1, {in.e4, 1, in.e2, 1});
}

void check_reduce(Checker& check) {
  const isa::ReduceOp op = check.parameters().reduce_op;
  const Dims in = check.tensor(input1).dims;
  check.require(op <= isa::ReduceOp::max_index, f000, "the operation must be from 0 to 3");
  const bool is_index = op == isa::ReduceOp::min_index || op == isa::ReduceOp::max_index;
  check.require_form(input1);
  check.require_form(output1, Layout::feature, is_index ? DataType::int32 : DataType::float16);
  check.require_shape(output1, {in.e4, in.e3, in.e2, 1});
}

/// The geometry that pooling and convolution share.
void require_window_output(Checker& check, std::uint32_t window_h, std::uint32_t window_w,
                           std::uint32_t channels) {
  const isa::Parameters& p = check.parameters();
  const Dims in = check.tensor(input1).dims;
  const bool is_valid = p.padding == isa::Padding::valid;
  check.require((p.stride_h == 0) == (p.stride_w == 0), DataException::strides,
                "the strides must both be zero, or neither");
  if (check.failed()) return;
  if (p.stride_h == 0) {
    check.require(is_valid, DataException::stride_padding, "zero strides need VALID padding");
    check.require(window_h == in.e3 && window_w == in.e2, DataException::shape, input1,
                  "must be as high and wide as the window when the strides are zero");
    check.require_shape(output1, {in.e4, 1, 1, channels});
    return;
  }
  check.require(!is_valid || (window_h <= in.e3 && window_w <= in.e2), DataException::shape, input1,
                "must be at least as high and wide as the window with VALID padding");
  const auto size = [&](std::uint32_t input, std::uint32_t window, std::uint32_t stride) {
    return static_cast<std::uint32_t>(isa::ceil_div(is_valid ? input - window + 1 : input, stride));
  };
  check.require_shape(
      output1, {in.e4, size(in.e3, window_h, p.stride_h), size(in.e2, window_w, p.stride_w), channels});
}

void check_pooling(Checker& check) {
  constexpr std::uint32_t kMaxDimension = 1U << 15;
  const isa::Parameters& p = check.parameters();
  const Dims in = check.tensor(input1).dims;
  const std::uint32_t window = std::max(p.window_h, p.window_w);
  const std::uint32_t stride = std::max(p.stride_h, p.stride_w);
  check.require(p.window_h != 0 && p.window_w != 0 && window <= kMaxDimension && stride <= kMaxDimension,
                dimension_too_large,
                "the window must not be empty, nor it or a stride over the dimension limit");
  check.require(p.padding <= isa::Padding::same, f000, "the padding must be 0 or 1");
  check.require(stride != 0 || window <= 1024, f001, "the window must be at most 1024 with zero strides");
  check.require(stride == 0 || window <= 64, f002, "the window must be at most 64 with nonzero strides");
  check.require(stride <= 30, f003, "a stride must be at most 30");
  check.require(stride == 0 || std::max(in.e3, in.e2) <= 1024, f004, input1,
                "must be at most 1024 high and wide with nonzero strides");
  require_plain_operands(check);
  require_window_output(check, p.window_h, p.window_w, in.e1);
}

void check_convolution(Checker& check) {
  const isa::Parameters& p = check.parameters();
  const Dims kernel = check.tensor(input2).dims;
  const std::uint32_t window = std::max(kernel.e4, kernel.e3);
  const std::uint32_t stride = std::max(p.stride_h, p.stride_w);
  check.require(p.padding <= isa::Padding::same, f000, "the padding must be 0 or 1");
  check.require(p.conv_activation <= isa::ConvActivation::relu, f001, "the activation must be 0 or 1");
  check.require(stride != 0 || window <= 448, f002, input2,
                "must be at most 448 high and wide with zero strides");
  check.require(stride == 0 || window <= 64, f003, input2,
                "must be at most 64 high and wide with nonzero strides");
  check.require(stride <= 13, f004, "a stride must be at most 13");
  check.require_form(input1);
  check.require_form(input2, Layout::kernel);
  check.require_form(input3);
  check.require_form(output1);
  check.require_shape(input2, {kernel.e4, kernel.e3, check.tensor(input1).dims.e1, kernel.e1});
  check.require_shape(input3, {1, 1, 1, kernel.e1});
  require_window_output(check, kernel.e4, kernel.e3, kernel.e1);
  if (p.conv_activation == isa::ConvActivation::relu) require_clip(check);
}

void check_rnn_activation(Checker& check) {
  const bool is_lstm = check.instruction().function == Function::lstmact;
  const Dims out = check.tensor(output1).dims;
  const Dims state{1, 1, out.e2, out.e1};
  const Dims gates{is_lstm ? 4U : 3U, 1, out.e2, out.e1};
  require_plain_operands(check);
  check.require_shape(output1, state);
  check.require_shape(input1, gates);
  check.require_shape(input2, gates);
  check.require_shape(input3, state);
  if (is_lstm) check.require_shape(output2, state);
}

void check_matmul_types(Checker& check) {
  const isa::Parameters& p = check.parameters();
  const auto is = [&](Operand operand, DataType type, Layout layout = Layout::feature) {
    return check.tensor(operand).type == type && check.tensor(operand).layout == layout;
  };
  const bool is_int8 = is(input2, DataType::int8, Layout::weights);
  const bool gives_sums = is_int8 && check.extensions().int32_matmul && is(output1, DataType::int32);
  check.require(is_int8 || is(input2, DataType::float16), f001, input2,
                "must be 16-bit 4D-feature or int8 4D-weights");
  check.require(is(input1, DataType::float16) || (is_int8 && is(input1, DataType::int8)), f001, input1,
                "must be 4D-feature, and 16-bit unless input 2 is int8");
  check.require(is(input3, DataType::float16), f001, input3, "must be 16-bit 4D-feature");
  check.require(gives_sums || is(output1, DataType::float16), f001, output1, "must be 16-bit 4D-feature");
  if (!is_int8) return;

  check.require(!p.transpose_a && !p.transpose_b, f001, "int8 operands cannot be transposed");
  check.require(!gives_sums || p.matmul_op == isa::MatmulOp::add, f000, "int32 output cannot be compared");
  const float scale =
      check.scalar(p.rec_scale_y) / (check.scalar(p.rec_scale_a) * check.scalar(p.rec_scale_b));
  check.require(gives_sums || (std::isfinite(scale) && scale != 0), f002,
                "the reciprocal scales must be numbers other than zero");
  if (is(input1, DataType::int8)) return;
  check.require(std::abs(check.scalar(p.rec_scale_a)) > 0, f002,
                "the reciprocal scale of input 1 must be a number other than zero");
  check.require(!std::isnan(check.scalar(p.offset_a)), DataException::scalar, "the offset must be a number");
  require_int8_range(check);
}

void check_matmul(Checker& check) {
  const isa::Parameters& p = check.parameters();
  const Function function = check.instruction().function;
  check.require(p.matmul_op <= isa::MatmulOp::less, f000, "the operation must be from 0 to 6");
  check_matmul_types(check);

  const Dims a = check.tensor(input1).dims;
  const Dims b = check.tensor(input2).dims;
  const std::uint32_t stacks = function == Function::matmul_bcast1 ? b.e4 : a.e4;
  const std::uint32_t b_stacks = function == Function::matmul_bcast23 ? 1 : stacks;
  const std::uint32_t rows = p.transpose_a ? a.e1 : a.e2;
  const std::uint32_t depth = p.transpose_a ? a.e2 : a.e1;
  const std::uint32_t columns = p.transpose_b ? b.e2 : b.e1;
  check.require_shape(input1, {function == Function::matmul_bcast1 ? 1 : stacks, 1, a.e2, a.e1});
  check.require_shape(input2,
                      p.transpose_b ? Dims{b_stacks, 1, columns, depth} : Dims{b_stacks, 1, depth, columns});
  check.require_shape(input3, {b_stacks, 1, 1, columns});
  check.require_shape(output1, {stacks, 1, rows, columns});
}

void check_transform(Checker& check) {
  using enum isa::TransformOp;
  const isa::Parameters& p = check.parameters();
  const isa::TransformOp op = p.transform_op;
  check.require(op == to_float16 || op == to_int8 || op == to_float32, f000,
                "the operation must be 2, 6 or 129");
  if (op == to_int8) {
    check.require(std::abs(check.scalar(p.rec_scale_a)) > 0 && !std::isnan(check.scalar(p.offset_a)), f001,
                  "the reciprocal scale must be a number other than zero, and the offset a number");
    require_int8_range(check);
  }
  check.require_form(op == to_float32 ? output1 : input1, Layout::generic, DataType::float32);
  check.require_form(op == to_float32 ? input1 : output1, Layout::feature,
                     op == to_int8 ? DataType::int8 : DataType::float16);
  check.require_shape(output1, check.tensor(input1).dims);
}

}  // namespace

void check_function_rules(Checker& check) {
  switch (check.instruction().function) {
    case Function::softmax: return check_softmax(check);
    case Function::batchnorm: return check_batchnorm(check);
    case Function::moments: return check_moments(check);
    case Function::layernorm: return check_layernorm(check);
    case Function::norm: return check_norm(check);
    case Function::reduce: return check_reduce(check);
    case Function::maxpool2d:
    case Function::avgpool2d: return check_pooling(check);
    case Function::convolution: return check_convolution(check);
    case Function::lstmact:
    case Function::gruact: return check_rnn_activation(check);
    case Function::matmul:
    case Function::matmul_bcast23:
    case Function::matmul_bcast1: return check_matmul(check);
    case Function::transform: return check_transform(check);
    default: return check_elementwise(check);
  }
}

}  // namespace nnpa::firmware
