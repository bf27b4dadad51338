// Random valid instructions, with ragged shapes.
#include "sim/datapath/cases.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace nnpa::datapath {

using isa::DataType;
using isa::Dims;
using isa::Function;
using isa::Layout;

void for_each_position(Dims dims, const std::function<void(Position)>& visit) {
  for (Index e4 = 0; e4 < dims.e4; ++e4) {
    for (Index e3 = 0; e3 < dims.e3; ++e3) {
      for (Index e2 = 0; e2 < dims.e2; ++e2) {
        for (Index e1 = 0; e1 < dims.e1; ++e1) visit({e4, e3, e2, e1});
      }
    }
  }
}

std::vector<Function> tensor_functions() {
  using enum Function;
  return {add,           sub,
          mul,           div,
          min,           max,
          log,           exp,
          sqrt,          invsqrt,
          relu,          tanh,
          sigmoid,       softmax,
          gelu,          batchnorm,
          moments,       layernorm,
          norm,          maxpool2d,
          avgpool2d,     lstmact,
          gruact,        convolution,
          matmul,        matmul_bcast23,
          matmul_bcast1, transform,
          reduce};
}

Case::Case(Function function, int seed) : random_(seed * 256 + static_cast<int>(function)) {
  instruction.function = function;
  if (seed % 4 == 3) extensions.cell_format = isa::CellFormat::binary16;
  using enum Function;
  switch (function) {
    case softmax:
    case moments:
    case norm:
    case reduce: make_reduction(); break;
    case lstmact:
    case gruact: make_recurrent(); break;
    case maxpool2d:
    case avgpool2d:
    case convolution: make_window(); break;
    case matmul:
    case matmul_bcast23:
    case matmul_bcast1: make_matmul(); break;
    case transform: make_transform(); break;
    default: make_elementwise();
  }
}

double Case::read(const isa::TensorView& tensor, Position at) const {
  const std::byte* address = tensor.data + tensor.offset(at.e4, at.e3, at.e2, at.e1);
  switch (tensor.type) {
    case DataType::float16: return scalar(*reinterpret_cast<const std::uint16_t*>(address));
    case DataType::float32: return *reinterpret_cast<const float*>(address);
    case DataType::int8: return *reinterpret_cast<const std::int8_t*>(address);
    default: return *reinterpret_cast<const std::int32_t*>(address);
  }
}

void Case::write(const isa::TensorView& tensor, Position at, float value) const {
  std::byte* address = tensor.data + tensor.offset(at.e4, at.e3, at.e2, at.e1);
  switch (tensor.type) {
    case DataType::float16: *reinterpret_cast<std::uint16_t*>(address) = cell(value); break;
    case DataType::float32: *reinterpret_cast<float*>(address) = value; break;
    default: *reinterpret_cast<std::int8_t*>(address) = static_cast<std::int8_t>(std::floor(value));
  }
}

void Case::spoil() {
  const isa::TensorView& other = instruction.inputs[random_.between(0, 2)];
  const isa::TensorView& tensor = other.data != nullptr ? other : instruction.inputs[0];
  if (tensor.type == DataType::int8) return;
  const Dims& dims = tensor.dims;
  const Position at{size(dims.e4) - 1, size(dims.e3) - 1, size(dims.e2) - 1, size(dims.e1) - 1};
  write(tensor, at, random_.one_of({NAN, -NAN, INFINITY, -INFINITY}));
}

void Case::clear_outputs() {
  for (const isa::TensorView& output : instruction.outputs) {
    if (output.data != nullptr) std::memset(output.data, 0xFF, output.bytes());
  }
}

std::vector<std::byte> Case::output_bytes() const {
  std::vector<std::byte> bytes;
  for (const isa::TensorView& output : instruction.outputs)
    bytes.insert(bytes.end(), output.data, output.data + output.bytes());
  return bytes;
}

isa::TensorView Case::allocate(Dims dims, DataType type, Layout layout) {
  isa::TensorView tensor{layout, type, dims};
  tensor.data = buffers_.emplace_back(tensor.bytes(), std::byte{0xFF}).data();
  return tensor;
}

isa::TensorView Case::filled(Dims dims, float low, float high, DataType type, Layout layout) {
  const isa::TensorView tensor = allocate(dims, type, layout);
  for_each_position(dims, [&](Position at) { write(tensor, at, random_.real(low, high)); });
  return tensor;
}

Dims Case::any_dims() {
  switch (random_.between(0, 3)) {
    case 0: return {size(3), size(2), 1, size(1300)};
    case 1: return {size(2), 1, size(70), size(70)};
    case 2: return {size(2), size(2), size(3), 64 * size(2)};
    default: return {size(2), size(3), size(5), size(200)};
  }
}

void Case::make_elementwise() {
  const Function function = instruction.function;
  isa::Parameters& p = instruction.parameters;
  const Dims dims = any_dims();
  const bool positive =
      function == Function::log || function == Function::sqrt || function == Function::invsqrt;
  instruction.inputs[0] = filled(dims, positive ? 0.01F : -8, 8);
  instruction.outputs[0] = allocate(dims);
  if (function <= Function::max) instruction.inputs[1] = filled(dims, -8, 8);
  if (function == Function::batchnorm) {
    for (const int i : {1, 2}) instruction.inputs[i] = filled({1, 1, 1, dims.e1}, -2, 2);
  }
  if (function == Function::layernorm) {
    for (const int i : {1, 2}) instruction.inputs[i] = filled({dims.e4, 1, 1, 1}, 0.1F, 2);
  }
  p.clip = cell(random_.one_of({0.0F, 6.0F}));
  p.alpha = cell(random_.one_of({0.0F, 0.1F}));
  p.beta = cell(random_.real(-1, 1));
  p.gamma = cell(random_.real(-2, 2));
  p.epsilon = cell(0.01F);
}

void Case::make_reduction() {
  const Function function = instruction.function;
  isa::Parameters& p = instruction.parameters;
  Dims dims = random_.chance(8) ? Dims{1, 1, size(2), 4096 + size(500)} : any_dims();
  if (function == Function::softmax || function == Function::norm) dims.e3 = 1;
  instruction.inputs[0] = filled(dims, -3, 5);
  if (function == Function::norm) instruction.inputs[1] = filled(dims, -3, 5);
  p.softmax_activation = random_.one_of({isa::SoftmaxActivation::none, isa::SoftmaxActivation::log});
  p.softmax_mask = random_.chance() ? 0 : size(dims.e1);
  p.bessel_correction = dims.e1 > 1 && random_.chance() ? 1 : 0;
  p.reduce_op = static_cast<isa::ReduceOp>(random_.between(0, 3));
  const bool index = function == Function::reduce &&
                     (p.reduce_op == isa::ReduceOp::min_index || p.reduce_op == isa::ReduceOp::max_index);
  if (function == Function::moments) {
    for (isa::TensorView& output : instruction.outputs) output = allocate({dims.e4, 1, 1, 1});
    return;
  }
  if (function != Function::softmax) dims.e1 = 1;
  instruction.outputs[0] = allocate(dims, index ? DataType::int32 : DataType::float16);
}

void Case::make_recurrent() {
  const bool lstm = instruction.function == Function::lstmact;
  const Dims dims{1, 1, random_.chance(3) ? 1 : size(20), size(150)};
  for (const int i : {0, 1}) instruction.inputs[i] = filled({lstm ? 4U : 3U, 1, dims.e2, dims.e1}, -3, 3);
  instruction.inputs[2] = filled(dims, -2, 2);
  instruction.outputs[0] = allocate(dims);
  if (lstm) instruction.outputs[1] = allocate(dims);
}

void Case::make_window() {
  const bool convolution = instruction.function == Function::convolution;
  isa::Parameters& p = instruction.parameters;
  const std::uint32_t channels = random_.one_of({3U, size(20), 64U, size(150)});
  const Dims in{size(2), size(6), size(channels <= 20 || !convolution ? 40 : 6), channels};
  const bool global = random_.chance(6);
  const bool same = !global && random_.chance();
  p.padding = same ? isa::Padding::same : isa::Padding::valid;
  const auto axis = [&](std::uint32_t input, std::uint32_t& window, std::uint32_t& stride) -> std::uint32_t {
    window = global ? input : size(same ? 4 : std::min(input, 4U));
    stride = global ? 0 : random_.one_of({1U, 1U, 2U, 3U});
    return global ? 1 : isa::ceil_div(same ? input : input - window + 1, stride);
  };
  Dims out{in.e4, axis(in.e3, p.window_h, p.stride_h), axis(in.e2, p.window_w, p.stride_w), channels};
  instruction.inputs[0] = filled(in, -2, 2);
  if (convolution) {
    out.e1 = size(channels <= 20 ? 80 : 20);
    instruction.inputs[1] = filled({p.window_h, p.window_w, channels, out.e1}, -1, 1, {}, Layout::kernel);
    instruction.inputs[2] = filled({1, 1, 1, out.e1}, -1, 1);
    p.window_h = p.window_w = 0;
    p.conv_activation = random_.one_of({isa::ConvActivation::none, isa::ConvActivation::relu});
    p.clip = cell(random_.one_of({0.0F, 3.0F}));
  }
  instruction.outputs[0] = allocate(out);
}

void Case::make_matmul() {
  isa::Parameters& p = instruction.parameters;
  // One size at a time is long enough to cross the blocking.
  const Index long_axis = random_.between(0, 3);
  const std::uint32_t stacks = size(2);
  const std::uint32_t m = size(long_axis == 0 ? 240 : 9);
  const std::uint32_t k = size(long_axis == 1 ? 700 : (long_axis == 3 ? 140 : 12));
  const std::uint32_t n = size(long_axis == 2 ? 600 : (long_axis == 3 ? 100 : 30));
  const std::uint32_t a_stacks = instruction.function == Function::matmul_bcast1 ? 1 : stacks;
  const std::uint32_t b_stacks = instruction.function == Function::matmul_bcast23 ? 1 : stacks;
  const bool int8 = random_.chance(3);
  extensions.int32_matmul = int8 && random_.chance(3);
  if (!extensions.int32_matmul && random_.chance(4)) p.matmul_op = static_cast<isa::MatmulOp>(size(6));
  if (int8) {
    instruction.inputs[0] = random_.chance() ? filled({a_stacks, 1, m, k}, -128, 127.9F, DataType::int8)
                                             : filled({a_stacks, 1, m, k}, -3, 3);
    instruction.inputs[1] = filled({b_stacks, 1, k, n}, -128, 127.9F, DataType::int8, Layout::weights);
    p.rec_scale_a = cell(40.5F), p.offset_a = cell(-7), p.rec_scale_b = cell(99), p.rec_scale_y = cell(3);
    p.clip_min = -100, p.clip_max = 90;
  } else {
    p.transpose_a = random_.chance(3);
    p.transpose_b = random_.chance(3);
    instruction.inputs[0] = filled(p.transpose_a ? Dims{a_stacks, 1, k, m} : Dims{a_stacks, 1, m, k}, -2, 2);
    instruction.inputs[1] = filled(p.transpose_b ? Dims{b_stacks, 1, n, k} : Dims{b_stacks, 1, k, n}, -2, 2);
  }
  instruction.inputs[2] = filled({b_stacks, 1, 1, n}, -2, 2);
  instruction.outputs[0] =
      allocate({stacks, 1, m, n}, extensions.int32_matmul ? DataType::int32 : DataType::float16);
}

void Case::make_transform() {
  using enum isa::TransformOp;
  isa::Parameters& p = instruction.parameters;
  const Dims dims = any_dims();
  p.transform_op = random_.one_of({to_float16, to_int8, to_float32});
  p.saturate = random_.chance();
  p.rec_scale_a = cell(40.5F), p.offset_a = cell(-7), p.clip_min = -100, p.clip_max = 90;
  if (p.transform_op == to_float32) {
    instruction.inputs[0] = filled(dims, -3, 3);
    instruction.outputs[0] = allocate(dims, DataType::float32, Layout::generic);
    return;
  }
  const float most =
      p.transform_op == to_float16 && random_.chance() ? 2 * isa::largest_finite(extensions.cell_format) : 3;
  instruction.inputs[0] = filled(dims, -most, most, DataType::float32, Layout::generic);
  instruction.outputs[0] = allocate(dims, p.transform_op == to_int8 ? DataType::int8 : DataType::float16);
}

}  // namespace nnpa::datapath
