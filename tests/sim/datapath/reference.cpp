// Each function's definition, one result at a time, in double precision.
#include <algorithm>
#include <cmath>

#include "sim/datapath/cases.hpp"

namespace nnpa::datapath {
namespace {

/// What a few fp32 operations, or a sum of them, may lose, relative to the magnitudes involved.
constexpr double kFp32Slack = 1e-6;

/// Any non-number makes the result one.
double number(const Case& test, int input, Position at) {
  const double value = test.input(input, at);
  return std::isfinite(value) ? value : NAN;
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double capped(double value, double ceiling) { return ceiling != 0 ? std::min(value, ceiling) : value; }

void add_term(Exact& sum, double term) {
  sum.value += term;
  sum.slack += kFp32Slack * std::abs(term);
}

double quantized(const Case& test, double x) {
  const isa::Parameters& p = test.instruction.parameters;
  const float scaled = static_cast<float>(x) * static_cast<float>(test.scalar(p.rec_scale_a)) +
                       static_cast<float>(test.scalar(p.offset_a));
  return std::clamp<double>(std::isnan(scaled) ? 0 : std::nearbyint(scaled), p.clip_min, p.clip_max);
}

double exact_elementwise(const Case& test, Position at) {
  const isa::Parameters& p = test.instruction.parameters;
  const double x = number(test, 0, at);
  const auto y = [&] { return number(test, 1, at); };
  switch (test.instruction.function) {
    case isa::Function::add: return x + y();
    case isa::Function::sub: return x - y();
    case isa::Function::mul: return x * y();
    case isa::Function::div: return x / y();
    case isa::Function::min: return std::isnan(y()) ? NAN : std::min(x, y());
    case isa::Function::max: return std::isnan(y()) ? NAN : std::max(x, y());
    case isa::Function::log: return std::log(x);
    case isa::Function::exp: return std::exp(x);
    case isa::Function::sqrt: return std::sqrt(x);
    case isa::Function::invsqrt: return 1 / std::sqrt(x + test.scalar(p.epsilon));
    case isa::Function::relu: return capped(x >= 0 ? x : test.scalar(p.alpha) * x, test.scalar(p.clip));
    case isa::Function::tanh: return std::tanh(x);
    case isa::Function::sigmoid: return logistic(x);
    // (1 + tanh u) / 2 is the logistic function of 2 u, which does not cancel.
    default: return x * logistic(2 * 0.7978845608 * x * (1 + 0.044715 * x * x));
  }
}

Exact exact_normalization(const Case& test, Position at) {
  const isa::Parameters& p = test.instruction.parameters;
  Exact result;
  if (test.instruction.function == isa::Function::batchnorm) {
    add_term(result, number(test, 0, at) * number(test, 1, {.e1 = at.e1}));
    add_term(result, number(test, 2, {.e1 = at.e1}));
    return result;
  }
  add_term(result, test.scalar(p.gamma) * (number(test, 0, at) - number(test, 1, {at.e4})) /
                       std::sqrt(number(test, 2, {at.e4}) + test.scalar(p.epsilon)));
  add_term(result, test.scalar(p.beta));
  return result;
}

Exact exact_softmax(const Case& test, Position at) {
  const isa::Parameters& p = test.instruction.parameters;
  const Index live = p.softmax_mask != 0 ? p.softmax_mask : test.instruction.inputs[0].dims.e1;
  if (at.e1 >= live) return {};
  // Results are asked for in order, so a row's sum is found once.
  static double total = 0;
  if (at.e1 == 0) {
    total = 0;
    for (Index i = 0; i < live; ++i) total += std::exp(number(test, 0, {at.e4, 0, at.e2, i}));
  }
  const double share = std::exp(number(test, 0, at)) / total;
  return p.softmax_activation == isa::SoftmaxActivation::log ? Exact{std::log(share), kFp32Slack}
                                                             : Exact{share};
}

double exact_moment(const Case& test, int output, Index e4) {
  isa::Dims dims = test.instruction.inputs[0].dims;
  dims.e4 = 1;
  const auto count = static_cast<double>(dims.elements());
  const auto x = [&](Position at) { return number(test, 0, {e4, at.e3, at.e2, at.e1}); };
  double mean = 0, spread = 0;
  for_each_position(dims, [&](Position at) { mean += x(at) / count; });
  for_each_position(dims, [&](Position at) { spread += (x(at) - mean) * (x(at) - mean); });
  return output == 0 ? mean : spread / (count - test.instruction.parameters.bessel_correction);
}

Exact exact_row_reduction(const Case& test, Position at) {
  std::vector<double> row;
  for (; at.e1 < test.instruction.inputs[0].dims.e1; ++at.e1) {
    row.push_back(number(test, 0, at) -
                  (test.instruction.function == isa::Function::norm ? number(test, 1, at) : 0));
  }
  double squares = 0;
  for (const double value : row) squares += value * value;
  if (test.instruction.function == isa::Function::norm) return {std::sqrt(squares)};
  if (std::isnan(squares)) return {NAN};
  const auto least = std::ranges::min_element(row), greatest = std::ranges::max_element(row);
  switch (test.instruction.parameters.reduce_op) {
    case isa::ReduceOp::min: return {*least};
    case isa::ReduceOp::max: return {*greatest};
    case isa::ReduceOp::min_index: return {static_cast<double>(least - row.begin())};
    default: return {static_cast<double>(greatest - row.begin())};
  }
}

Exact exact_recurrent(const Case& test, int output, Position at) {
  const auto part = [&](int input, Index gate) { return number(test, input, {gate, 0, at.e2, at.e1}); };
  const auto gate = [&](Index index) { return part(0, index) + part(1, index); };
  const double previous = number(test, 2, at);
  if (test.instruction.function == isa::Function::gruact) {
    const double z = logistic(gate(0));
    return {(1 - z) * std::tanh(part(0, 2) + logistic(gate(1)) * part(1, 2)) + z * previous, kFp32Slack};
  }
  const double cell = logistic(gate(0)) * previous + logistic(gate(1)) * std::tanh(gate(2));
  return {output == 1 ? cell : logistic(gate(3)) * std::tanh(cell), kFp32Slack};
}

Exact exact_window(const Case& test, Position at) {
  const isa::Instruction& instruction = test.instruction;
  const isa::Parameters& p = instruction.parameters;
  const bool convolution = instruction.function == isa::Function::convolution;
  const isa::Dims &in = instruction.inputs[0].dims, &out = instruction.outputs[0].dims;
  const Index height = convolution ? instruction.inputs[1].dims.e4 : p.window_h;
  const Index width = convolution ? instruction.inputs[1].dims.e3 : p.window_w;
  const auto start = [&](Index position, Index outputs, Index stride, Index window, Index inputs) {
    const Index padding =
        p.padding == isa::Padding::same ? std::max<Index>(0, (outputs - 1) * stride + window - inputs) : 0;
    return position * stride - padding / 2;
  };
  Exact sum;
  double greatest = -INFINITY;
  int cells = 0;
  for (Index tap = 0; tap < height * width; ++tap) {
    const Index y = start(at.e3, out.e3, p.stride_h, height, in.e3) + tap / width;
    const Index x = start(at.e2, out.e2, p.stride_w, width, in.e2) + tap % width;
    const bool inside = y >= 0 && y < in.e3 && x >= 0 && x < in.e2;
    for (Index c = 0; convolution && c < in.e1; ++c) {
      add_term(sum, (inside ? number(test, 0, {at.e4, y, x, c}) : 0) *
                        number(test, 1, {tap / width, tap % width, c, at.e1}));
    }
    if (convolution || !inside) continue;
    add_term(sum, number(test, 0, {at.e4, y, x, at.e1}));
    greatest = std::max(greatest, number(test, 0, {at.e4, y, x, at.e1}));
    ++cells;
  }
  if (instruction.function == isa::Function::maxpool2d) return {std::isnan(sum.value) ? NAN : greatest};
  if (!convolution) return {sum.value / cells, sum.slack / cells};
  add_term(sum, number(test, 2, {.e1 = at.e1}));
  if (p.conv_activation == isa::ConvActivation::relu)
    sum.value = capped(std::max(sum.value, 0.0), test.scalar(p.clip));
  return sum;
}

Exact exact_matmul(const Case& test, Position at) {
  const isa::Parameters& p = test.instruction.parameters;
  const auto& [a, b, c] = test.instruction.inputs;
  const bool int8 = b.type == isa::DataType::int8;
  const Index a_stack = at.e4 % a.dims.e4, b_stack = at.e4 % b.dims.e4;
  Exact sum;
  for (Index k = 0; k < (p.transpose_a ? a.dims.e2 : a.dims.e1); ++k) {
    double left =
        number(test, 0, p.transpose_a ? Position{a_stack, 0, k, at.e2} : Position{a_stack, 0, at.e2, k});
    if (int8 && a.type == isa::DataType::float16) left = quantized(test, left);
    add_term(sum,
             left * number(test, 1,
                           p.transpose_b ? Position{b_stack, 0, at.e1, k} : Position{b_stack, 0, k, at.e1}));
  }
  if (test.extensions.int32_matmul) return {sum.value};
  if (int8) {
    sum.value *= test.scalar(p.rec_scale_y) / (test.scalar(p.rec_scale_a) * test.scalar(p.rec_scale_b));
    sum.slack = kFp32Slack * std::abs(sum.value);
  }
  const double row = number(test, 2, {b_stack, 0, 0, at.e1});
  if (p.matmul_op == isa::MatmulOp::add || std::isnan(sum.value + row)) return {sum.value + row, sum.slack};
  if (std::abs(sum.value - row) < sum.slack) return {0.5, 0.5};
  const double d = sum.value;
  const bool outcomes[] = {d > row, d >= row, d == row, d != row, d <= row, d < row};
  return {outcomes[static_cast<int>(p.matmul_op) - 1] ? 1.0 : 0.0};
}

double exact_transform(const Case& test, Position at) {
  const isa::Parameters& p = test.instruction.parameters;
  const double x = test.input(0, at);
  const double most = isa::largest_finite(test.extensions.cell_format);
  if (p.transform_op == isa::TransformOp::to_int8) return quantized(test, x);
  return p.saturate && std::isfinite(x) ? std::clamp(x, -most, most) : x;
}

}  // namespace

Exact exact_result(const Case& test, int output, Position at) {
  using enum isa::Function;
  switch (test.instruction.function) {
    case batchnorm:
    case layernorm: return exact_normalization(test, at);
    case softmax: return exact_softmax(test, at);
    case moments: return {exact_moment(test, output, at.e4)};
    case norm:
    case reduce: return exact_row_reduction(test, at);
    case lstmact:
    case gruact: return exact_recurrent(test, output, at);
    case maxpool2d:
    case avgpool2d:
    case convolution: return exact_window(test, at);
    case matmul:
    case matmul_bcast23:
    case matmul_bcast1: return exact_matmul(test, at);
    case transform: return {exact_transform(test, at)};
    default: return {exact_elementwise(test, at)};
  }
}

}  // namespace nnpa::datapath
