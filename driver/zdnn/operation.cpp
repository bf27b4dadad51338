// The calls that are one instruction each.
#include "operation.hpp"

#include <fmt/core.h>

#include <cstring>
#include <initializer_list>

#include "ztensor.hpp"

namespace nnpa::zdnn {
namespace {

using isa::Function;
using isa::Instruction;

template <typename Tensor>
struct Named {
  Tensor* tensor;
  const char* name;
};

using Inputs = std::initializer_list<Named<const zdnn_ztensor>>;
using Outputs = std::initializer_list<Named<zdnn_ztensor>>;

using Prepare = kernels::FunctionRef<void(Library&, Instruction&)>;

constexpr auto kNoParameters = [](Library&, Instruction&) {};

/// `prepare` sees the operands in place, and adds the parameters.
zdnn_status issue(const char* call, Function function, Inputs inputs, Outputs outputs,
                  Prepare prepare = kNoParameters) {
  return run_operation(call, outputs.begin()->tensor, [&](Library& library) {
    Instruction instruction{.function = function};
    const auto view = [&](const auto& operand) {
      return operand_view(library, operand.tensor, operand.name);
    };
    std::ranges::transform(inputs, instruction.inputs.begin(), view);
    std::ranges::transform(outputs, instruction.outputs.begin(), view);
    prepare(library, instruction);
    const zdnn_status status = status_of(library.simulation().driver().submit(instruction));
    for (const auto& output : outputs) complete(library, *output.tensor);
    return status;
  });
}

zdnn_status unary(const char* call, Function function, const zdnn_ztensor* input, zdnn_ztensor* output,
                  Prepare prepare = kNoParameters) {
  return issue(call, function, {{input, "input"}}, {{output, "output"}}, prepare);
}

zdnn_status binary(const char* call, Function function, const zdnn_ztensor* a, const zdnn_ztensor* b,
                   zdnn_ztensor* output) {
  return issue(call, function, {{a, "a"}, {b, "b"}}, {{output, "output"}});
}

std::uint16_t ceiling_cell(Library& library, const void* clip) {
  float ceiling = 0;
  if (clip != nullptr) std::memcpy(&ceiling, clip, sizeof ceiling);
  if (ceiling < 0)
    fail(ZDNN_INVALID_CLIPPING_VALUE,
         fmt::format("the clipping value is {}, and must not be negative", ceiling));
  return ceiling == 0 ? 0 : finite_cell(library, ceiling, "the clipping value", ZDNN_INVALID_CLIPPING_VALUE);
}

void set_softmax(Instruction& instruction, void* save_area, zdnn_softmax_act activation,
                 std::uint32_t count) {
  instruction.save_area = static_cast<std::byte*>(save_area);
  instruction.parameters = {.softmax_activation = to_code<isa::SoftmaxActivation>(activation),
                            .softmax_mask = count};
}

zdnn_status pool(const char* call, Function function, const zdnn_ztensor* input,
                 const isa::Parameters& window, zdnn_ztensor* output) {
  return unary(call, function, input, output,
               [&](Library&, Instruction& instruction) { instruction.parameters = window; });
}

/// Picks the plain or a broadcast function from the operands.
void set_matmul(Instruction& instruction, int op, bool transpose_a, bool transpose_b) {
  const auto& [a, b, c] = instruction.inputs;
  instruction = driver::matmul_instruction(
      {a, b, c, instruction.outputs[0], to_code<isa::MatmulOp>(op), transpose_a, transpose_b});
}

zdnn_status matmul(const char* call, const zdnn_ztensor* a, const zdnn_ztensor* b, const zdnn_ztensor* c,
                   zdnn_ztensor* output, Prepare prepare) {
  return issue(call, Function::matmul, {{a, "a"}, {b, "b"}, {c, "c"}}, {{output, "output"}}, prepare);
}

}  // namespace

std::uint16_t finite_cell(Library& library, float value, const char* name, zdnn_status status) {
  const std::uint16_t cell = library.simulation().driver().cell(value);
  if (!isa::is_finite_cell(library.simulation().cell_format(), cell)) {
    fail(status, fmt::format("{} is {}, which the device cannot hold", name, value));
  }
  return cell;
}

void require_clip_range(std::int8_t clip_min, std::int8_t clip_max) {
  if (clip_min < clip_max) return;
  fail(ZDNN_INVALID_CLIPPING_VALUE,
       fmt::format("clip_min is {}, and must be below clip_max, {}", +clip_min, +clip_max));
}

void require_second_format(Library& library) {
  if (!library.simulation().has_second_format())
    fail(ZDNN_UNAVAILABLE_FUNCTION, "the call needs parameter block format 1");
}

}  // namespace nnpa::zdnn

using namespace nnpa;
using namespace nnpa::zdnn;

zdnn_status zdnn_add(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output) {
  return binary(__func__, Function::add, a, b, output);
}

zdnn_status zdnn_sub(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output) {
  return binary(__func__, Function::sub, a, b, output);
}

zdnn_status zdnn_mul(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output) {
  return binary(__func__, Function::mul, a, b, output);
}

zdnn_status zdnn_div(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output) {
  return binary(__func__, Function::div, a, b, output);
}

zdnn_status zdnn_min(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output) {
  return binary(__func__, Function::min, a, b, output);
}

zdnn_status zdnn_max(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output) {
  return binary(__func__, Function::max, a, b, output);
}

zdnn_status zdnn_norm(const zdnn_ztensor* a, const zdnn_ztensor* b, zdnn_ztensor* output) {
  return binary(__func__, Function::norm, a, b, output);
}

zdnn_status zdnn_log(const zdnn_ztensor* input, zdnn_ztensor* output) {
  return unary(__func__, Function::log, input, output);
}

zdnn_status zdnn_exp(const zdnn_ztensor* input, zdnn_ztensor* output) {
  return unary(__func__, Function::exp, input, output);
}

zdnn_status zdnn_sqrt(const zdnn_ztensor* input, zdnn_ztensor* output) {
  return unary(__func__, Function::sqrt, input, output);
}

zdnn_status zdnn_tanh(const zdnn_ztensor* input, zdnn_ztensor* output) {
  return unary(__func__, Function::tanh, input, output);
}

zdnn_status zdnn_sigmoid(const zdnn_ztensor* input, zdnn_ztensor* output) {
  return unary(__func__, Function::sigmoid, input, output);
}

zdnn_status zdnn_gelu(const zdnn_ztensor* input, zdnn_ztensor* output) {
  return unary(__func__, Function::gelu, input, output);
}

zdnn_status zdnn_avgpool2d(const zdnn_ztensor* input, zdnn_pool_padding padding, uint32_t window_height,
                           uint32_t window_width, uint32_t stride_height, uint32_t stride_width,
                           zdnn_ztensor* output) {
  return pool(__func__, Function::avgpool2d, input,
              {to_code<isa::Padding>(padding), stride_height, stride_width, window_height, window_width},
              output);
}

zdnn_status zdnn_maxpool2d(const zdnn_ztensor* input, zdnn_pool_padding padding, uint32_t window_height,
                           uint32_t window_width, uint32_t stride_height, uint32_t stride_width,
                           zdnn_ztensor* output) {
  return pool(__func__, Function::maxpool2d, input,
              {to_code<isa::Padding>(padding), stride_height, stride_width, window_height, window_width},
              output);
}

zdnn_status zdnn_meanreduce2d(const zdnn_ztensor* input, zdnn_ztensor* output) {
  return unary(__func__, Function::avgpool2d, input, output, [](Library&, Instruction& instruction) {
    const isa::Dims& image = instruction.inputs[0].dims;
    instruction.parameters = {.window_h = image.e3, .window_w = image.e2};
  });
}

zdnn_status zdnn_conv2d(const zdnn_ztensor* input, const zdnn_ztensor* kernel, const zdnn_ztensor* bias,
                        zdnn_pool_padding padding, uint32_t stride_height, uint32_t stride_width,
                        zdnn_conv2d_act activation, const void* clip, zdnn_ztensor* output) {
  const auto prepare = [&](Library& library, Instruction& instruction) {
    instruction.parameters = {.padding = to_code<isa::Padding>(padding),
                              .stride_h = stride_height,
                              .stride_w = stride_width,
                              .conv_activation = to_code<isa::ConvActivation>(activation),
                              .clip = ceiling_cell(library, activation == CONV2D_ACT_RELU ? clip : nullptr)};
  };
  return issue(__func__, Function::convolution, {{input, "input"}, {kernel, "kernel"}, {bias, "bias"}},
               {{output, "output"}}, prepare);
}

zdnn_status zdnn_invsqrt(const zdnn_ztensor* input, float epsilon, zdnn_ztensor* output) {
  return unary(__func__, Function::invsqrt, input, output, [&](Library& library, Instruction& instruction) {
    instruction.parameters.epsilon = finite_cell(library, epsilon, "epsilon", ZDNN_INVALID_EPSILON);
  });
}

zdnn_status zdnn_relu(const zdnn_ztensor* input, const void* clip, zdnn_ztensor* output) {
  return unary(__func__, Function::relu, input, output, [&](Library& library, Instruction& instruction) {
    instruction.parameters.clip = ceiling_cell(library, clip);
  });
}

zdnn_status zdnn_leaky_relu(const zdnn_ztensor* input, const void* clip, float slope, zdnn_ztensor* output) {
  return unary(__func__, Function::relu, input, output, [&](Library& library, Instruction& instruction) {
    require_second_format(library);
    instruction.parameters.clip = ceiling_cell(library, clip);
    if (!(slope >= 0 && slope <= 1)) {
      fail(ZDNN_INVALID_ADJUSTMENT_FACTOR, fmt::format("the slope is {}, and must be from 0 to 1", slope));
    }
    if (slope > 0) instruction.parameters.alpha = library.simulation().driver().cell(slope);
  });
}

zdnn_status zdnn_softmax(const zdnn_ztensor* input, void* save_area, zdnn_softmax_act activation,
                         zdnn_ztensor* output) {
  return unary(__func__, Function::softmax, input, output, [&](Library&, Instruction& instruction) {
    set_softmax(instruction, save_area, activation, 0);
  });
}

zdnn_status zdnn_softmax_mask(const zdnn_ztensor* input, void* save_area, zdnn_softmax_act activation,
                              uint32_t count, zdnn_ztensor* output) {
  return unary(__func__, Function::softmax, input, output, [&](Library& library, Instruction& instruction) {
    require_second_format(library);
    set_softmax(instruction, save_area, activation, count);
  });
}

zdnn_status zdnn_reduce(const zdnn_ztensor* input, void* save_area, zdnn_reduce_ops op,
                        zdnn_ztensor* output) {
  return unary(__func__, Function::reduce, input, output, [&](Library&, Instruction& instruction) {
    instruction.save_area = static_cast<std::byte*>(save_area);
    instruction.parameters.reduce_op = to_code<isa::ReduceOp>(op);
  });
}

zdnn_status zdnn_batchnorm(const zdnn_ztensor* input, const zdnn_ztensor* scale, const zdnn_ztensor* shift,
                           zdnn_ztensor* output) {
  return issue(__func__, Function::batchnorm, {{input, "input"}, {scale, "scale"}, {shift, "shift"}},
               {{output, "output"}});
}

zdnn_status zdnn_moments(const zdnn_ztensor* input, zdnn_moments_bessel correction, zdnn_ztensor* mean,
                         zdnn_ztensor* variance) {
  const auto prepare = [&](Library&, Instruction& instruction) {
    const isa::Dims& dims = instruction.inputs[0].dims;
    if (correction != MOMENTS_BESSEL_POPULATION && correction != MOMENTS_BESSEL_SAMPLE) {
      fail(ZDNN_INVALID_BESSEL_CORRECTION, fmt::format("{} is not a correction", +correction));
    }
    if (correction == MOMENTS_BESSEL_SAMPLE && dims.elements() == dims.e4) {
      fail(ZDNN_INVALID_BESSEL_CORRECTION, "a sample variance needs more than one element");
    }
    instruction.parameters.bessel_correction = correction;
  };
  return issue(__func__, Function::moments, {{input, "input"}}, {{mean, "mean"}, {variance, "variance"}},
               prepare);
}

zdnn_status zdnn_layernorm(const zdnn_ztensor* input, const zdnn_ztensor* mean, const zdnn_ztensor* variance,
                           float beta, float gamma, float epsilon, zdnn_ztensor* output) {
  const auto prepare = [&](Library& library, Instruction& instruction) {
    instruction.parameters = {.beta = finite_cell(library, beta, "beta", ZDNN_INVALID_BETA),
                              .gamma = finite_cell(library, gamma, "gamma", ZDNN_INVALID_GAMMA),
                              .epsilon = finite_cell(library, epsilon, "epsilon", ZDNN_INVALID_EPSILON)};
  };
  return issue(__func__, Function::layernorm, {{input, "input"}, {mean, "mean"}, {variance, "variance"}},
               {{output, "output"}}, prepare);
}

zdnn_status zdnn_matmul_op(const zdnn_ztensor* a, const zdnn_ztensor* b, const zdnn_ztensor* c,
                           zdnn_matmul_ops op, zdnn_ztensor* output) {
  return matmul(__func__, a, b, c, output, [&](Library&, Instruction& instruction) {
    instruction.parameters.matmul_op = to_code<isa::MatmulOp>(op);
  });
}

zdnn_status zdnn_matmul_bcast_op(const zdnn_ztensor* a, const zdnn_ztensor* b, const zdnn_ztensor* c,
                                 zdnn_matmul_bcast_ops op, zdnn_ztensor* output) {
  return matmul(__func__, a, b, c, output, [&](Library& library, Instruction& instruction) {
    set_matmul(instruction, op, false, false);
    // Where nothing is broadcast, this is the plain function, which can compare on a z16 too.
    if (op != MATMUL_BCAST_OP_ADDITION && instruction.function != Function::matmul)
      require_second_format(library);
  });
}

zdnn_status zdnn_matmul_transpose_op(const zdnn_ztensor* a, const zdnn_ztensor* b, const zdnn_ztensor* c,
                                     bool transpose_a, bool transpose_b, zdnn_matmul_ops op,
                                     zdnn_ztensor* output) {
  return matmul(__func__, a, b, c, output, [&](Library& library, Instruction& instruction) {
    require_second_format(library);
    set_matmul(instruction, op, transpose_a, transpose_b);
  });
}
