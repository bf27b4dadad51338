// Functions whose every result depends on one position of the inputs: decode, compute in fp32, round once.
#include <algorithm>
#include <cmath>
#include <limits>

#include "nnpa/sim/datapath/functions.hpp"
#include "nnpa/sim/datapath/ordering.hpp"
#include "nnpa/sim/datapath/traversal.hpp"

namespace nnpa::datapath {
namespace {

using kernels::Binary;
using kernels::Unary;

/// A run's values. Operations work in place, so that a formula reads as a chain.
class Values {
 public:
  Values(const ComputeStep& step, const Run& run, int input)
      : codec_(step.extensions.cell_format), run_(run) {
    run.decode(codec_, run.in(step.inputs[input]), data_);
  }

  Values& apply(Unary op) {
    kernels::unary(op, data_, data_, run_.size());
    return *this;
  }
  Values& apply(Binary op, const Values& other) {
    kernels::binary(op, data_, other.data_, data_, run_.size());
    return *this;
  }
  Values& apply(Binary op, float other) {
    kernels::binary(op, data_, other, data_, run_.size());
    return *this;
  }
  Values& affine(float scale, float shift) {
    kernels::affine(data_, scale, shift, {}, data_, run_.size());
    return *this;
  }

  float* data() { return data_; }
  bool store(const Block& output, const Encoding& encoding = {}) const {
    return codec_.encode(data_, run_.pitch(), run_.in(output), encoding);
  }

 private:
  Codec codec_;
  Run run_;
  alignas(64) float data_[kRunValues];
};

Binary binary_of(isa::Function function) {
  switch (function) {
    case isa::Function::add: return Binary::add;
    case isa::Function::sub: return Binary::sub;
    case isa::Function::mul: return Binary::mul;
    case isa::Function::div: return Binary::div;
    case isa::Function::min: return Binary::min;
    default: return Binary::max;
  }
}

float scalar_of(const ComputeStep& step, std::uint16_t cell) {
  return Codec(step.extensions.cell_format).value(cell);
}

/// A (1, 1, 1, E1) input: for a run down E2, the one stick that all its rows share.
Values column_values(const ComputeStep& step, Run run, int input) {
  run.row = {};
  if (!run.along_e1) run.count = 1;
  return {step, run, input};
}

/// One gate of a recurrent function's input: the gate is the index along E4.
Values gate_values(const ComputeStep& step, Run run, int input, Index gate) {
  run.row.e4 = gate;
  return {step, run, input};
}

Values activated_gate(const ComputeStep& step, const Run& run, Index gate, Unary activation) {
  Values sum = gate_values(step, run, 0, gate);
  sum.apply(Binary::add, gate_values(step, run, 1, gate)).apply(activation);
  return sum;
}

}  // namespace

bool run_binary(const ComputeStep& step) {
  const Binary op = binary_of(step.instruction->function);
  return any_run(step.outputs[0], [&](const Run& run) {
    return Values(step, run, 0).apply(op, Values(step, run, 1)).store(step.outputs[0]);
  });
}

bool run_relu(const ComputeStep& step) {
  const isa::CellFormat format = step.extensions.cell_format;
  const float slope = scalar_of(step, step.instruction->parameters.alpha);
  const float clip = scalar_of(step, step.instruction->parameters.clip);
  const float ceiling = clip != 0 ? clip : isa::largest_finite(format);
  return any_run(step.outputs[0], [&](const Run& run) {
    if (slope == 0)
      return rectify(format, run.in(step.inputs[0]), isa::encode_cell(format, ceiling),
                     run.in(step.outputs[0]));
    Values x(step, run, 0);
    kernels::leaky_relu(x.data(), slope, {.high = ceiling}, x.data(), run.size());
    return x.store(step.outputs[0]);
  });
}

bool run_invsqrt(const ComputeStep& step) {
  const float epsilon = scalar_of(step, step.instruction->parameters.epsilon);
  const isa::CellFormat format = step.extensions.cell_format;
  return any_run(step.outputs[0], [&](const Run& run) {
    Values x(step, run, 0);
    float* values = x.apply(Binary::add, epsilon).data();
    // A sum that no cell could hold is a range violation, although its inverse root would fit.
    std::replace_if(
        values, values + run.size(),
        [&](float sum) { return !isa::is_finite_cell(format, isa::encode_cell(format, sum)); },
        std::numeric_limits<float>::quiet_NaN());
    x.apply(Unary::sqrt);
    kernels::binary(Binary::div, 1.0F, values, values, run.size());
    return x.store(step.outputs[0]);
  });
}

bool run_batchnorm(const ComputeStep& step) {
  return any_run(step.outputs[0], [&](const Run& run) {
    Values x(step, run, 0);
    Values gain = column_values(step, run, 1);
    Values bias = column_values(step, run, 2);
    if (run.along_e1) return x.apply(Binary::mul, gain).apply(Binary::add, bias).store(step.outputs[0]);
    return x.store(step.outputs[0], {.gain = gain.data(), .bias = bias.data()});
  });
}

bool run_layernorm(const ComputeStep& step) {
  const isa::Parameters& parameters = step.instruction->parameters;
  return any_run(step.outputs[0], [&](const Run& run) {
    const auto statistic = [&](int input) {
      return scalar_of(
          step, *reinterpret_cast<const std::uint16_t*>(step.inputs[input].stick(run.row.e4, 0, 0, 0)));
    };
    const float deviation = std::sqrt(statistic(2) + scalar_of(step, parameters.epsilon));
    return Values(step, run, 0)
        .apply(Binary::sub, statistic(1))
        .affine(scalar_of(step, parameters.gamma) / deviation, scalar_of(step, parameters.beta))
        .store(step.outputs[0]);
  });
}

bool run_lstm(const ComputeStep& step) {
  enum : Index { kForget, kInput, kCell, kOutput };
  return any_run(step.outputs[0], [&](const Run& run) {
    Values cell(step, run, 2);
    cell.apply(Binary::mul, activated_gate(step, run, kForget, Unary::sigmoid));
    cell.apply(Binary::add, activated_gate(step, run, kInput, Unary::sigmoid)
                                .apply(Binary::mul, activated_gate(step, run, kCell, Unary::tanh)));
    const bool violation = cell.store(step.outputs[1]);
    cell.apply(Unary::tanh).apply(Binary::mul, activated_gate(step, run, kOutput, Unary::sigmoid));
    return cell.store(step.outputs[0]) || violation;
  });
}

bool run_gru(const ComputeStep& step) {
  enum : Index { kUpdate, kReset, kHidden };
  return any_run(step.outputs[0], [&](const Run& run) {
    Values candidate = activated_gate(step, run, kReset, Unary::sigmoid);
    candidate.apply(Binary::mul, gate_values(step, run, 1, kHidden));
    candidate.apply(Binary::add, gate_values(step, run, 0, kHidden)).apply(Unary::tanh);
    Values update = activated_gate(step, run, kUpdate, Unary::sigmoid);
    Values hidden(step, run, 2);
    hidden.apply(Binary::mul, update);
    return update.affine(-1, 1)
        .apply(Binary::mul, candidate)
        .apply(Binary::add, hidden)
        .store(step.outputs[0]);
  });
}

}  // namespace nnpa::datapath
