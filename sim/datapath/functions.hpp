// The families of functions behind compute, accumulate and finish.
#pragma once

#include <cstddef>

#include "nnpa/sim/datapath/datapath.hpp"

namespace nnpa::datapath {

/// What a step does with its running state. With no state, it goes from inputs to results at once.
struct Carry {
  /// The state to start from, or null to start afresh.
  const std::byte* from = nullptr;
  /// Where to leave the state, or null to write the results instead.
  std::byte* to = nullptr;
  bool second_pass = false;

  /// Only finishing has no inputs to fold.
  bool folds() const { return to != nullptr || from == nullptr; }
};

inline constexpr std::size_t kRowStateBytes = 16;

// Each returns the range-violation flag.

bool run_binary(const Step& step);
bool run_table(const Step& step);
bool run_relu(const Step& step);
bool run_invsqrt(const Step& step);
bool run_batchnorm(const Step& step);
bool run_layernorm(const Step& step);
bool run_lstm(const Step& step);
bool run_gru(const Step& step);
bool run_transform(const Step& step);

bool run_matmul(const Step& step, Carry carry);
bool run_convolution(const Step& step, Carry carry);
bool run_pooling(const Step& step, Carry carry);
bool run_softmax(const Step& step, Carry carry);
bool run_moments(const Step& step, Carry carry);
bool run_norm(const Step& step, Carry carry);
bool run_reduce(const Step& step, Carry carry);

}  // namespace nnpa::datapath
