// Which operations the compiler sends to the device. It has no cost model by default: all that qualify go.
#pragma once

#include "nnpa/runtime/stacks/onnx_mlir/rewrites.hpp"

namespace nnpa::stacks::onnx_mlir {

/// Why an operation stays on the CPU, in words for the user.
struct Objection {
  std::string reason;
  /// The input dimensions to blame, if it would qualify with static ones.
  Strings symbolic_causes;
};

using Verdict = std::optional<Objection>;

/// Nothing if the operation qualifies. Views are not judged here, since they follow their neighbours.
Verdict objection_to(const Program& program, const Op& op, const Target& target);
inline bool qualifies(const Program& program, const Op& op, const Target& target) {
  return !objection_to(program, op, target);
}

/// Nothing unless the user keeps the operation off the device.
Verdict users_objection(const Op& op, const Target& target);

/// Whether the compiler has no function for it on this machine, but builds it from others if that saves
/// leaving the device.
bool only_between_device_operations(const Op& op, const Target& target);

/// Whether a dimension that the compiler could not check turns out to be over the device's limit.
bool exceeds_limit_at_run_time(const Program& program, const Op& op, const Target& target);

/// "a symbolic dimension: 'batch' ...", where `effect` goes on from the name.
Objection blame_symbols(const passes::Dim& dim, std::string_view effect);

/// For the pools, and for a mean that becomes one. `image` is (batch, channels, height, width).
Verdict pooled_size_objection(const Shape& image);
/// For Conv and the pools.
Verdict window_objection(const Program& program, const Op& op, const Version& version);

}  // namespace nnpa::stacks::onnx_mlir
