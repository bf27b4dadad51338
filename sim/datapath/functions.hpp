// The families of functions behind compute, accumulate and finish.
#pragma once

#include <cstddef>

#include "nnpa/sim/datapath/codec.hpp"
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

bool run_binary(const ComputeStep& step);
bool run_table(const ComputeStep& step);
bool run_relu(const ComputeStep& step);
bool run_invsqrt(const ComputeStep& step);
bool run_batchnorm(const ComputeStep& step);
bool run_layernorm(const ComputeStep& step);
bool run_lstm(const ComputeStep& step);
bool run_gru(const ComputeStep& step);
bool run_transform(const ComputeStep& step);

bool run_matmul(const ComputeStep& step, Carry carry);
bool run_convolution(const ComputeStep& step, Carry carry);
bool run_pooling(const ComputeStep& step, Carry carry);
bool run_softmax(const ComputeStep& step, Carry carry);
bool run_moments(const ComputeStep& step, Carry carry);
bool run_norm(const ComputeStep& step, Carry carry);
bool run_reduce(const ComputeStep& step, Carry carry);

/// Returns whether it has done the whole step, with no range violation. It adds the bias to `encoding`.
bool try_diagonal_convolution(const ComputeStep& step, const Encoding& encoding);

}  // namespace nnpa::datapath
