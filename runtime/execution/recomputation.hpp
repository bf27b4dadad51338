// Computes a step again on the host, from as far back as is asked for.
#pragma once

#include <climits>

#include "nnpa/runtime/execution/frame.hpp"

namespace nnpa::execution {

/// How many layers of the network may be computed again on the way to a step's operands. Element-wise
/// operations and pooling are no layers.
enum class Lookback : std::int16_t { operands = -1, no_layer = 0, two_layers = 2, all_layers = SHRT_MAX - 1 };

struct Recomputation {
  std::vector<Tensor> outputs;
  /// Whether it had to start from a value that the device had rounded.
  bool is_rounded = false;
  /// What it cost: the earlier operations that were computed again, and the tensors that were untiled.
  std::vector<const plan::PlacedOp*> earlier;
  std::vector<isa::TensorView> untiled;
};

/// It goes back as far as `lookback` and the buffers that have not been reused allow, and never past a value
/// that is exact. It changes nothing, and charges nothing.
Recomputation recompute(const Frame& frame, const plan::Step& step, Lookback lookback);

}  // namespace nnpa::execution
