// The activation functions that a recurrent operator may name.
#pragma once

#include <cstdint>
#include <vector>

#include "nnpa/runtime/ops/nn/operands.hpp"

namespace nnpa::ops {

struct GateActivation {
  /// Null for the two that have vector kernels.
  float (*scalar)(float x, float alpha, float beta) = nullptr;
  kernels::Unary vector = kernels::Unary::tanh;
  float alpha = 0, beta = 0;

  void apply(const float* x, float* y, Index count) const;
};

/// Reads activations, activation_alpha and activation_beta. `defaults` are the names for one direction.
std::vector<GateActivation> gate_activations(const Attributes& attributes, const Strings& defaults,
                                             Index directions);

}  // namespace nnpa::ops
