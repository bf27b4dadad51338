// The semantics of Loop, Scan and SequenceMap.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::execution {

inline constexpr std::int64_t kMaxLoopTrips = 1'000'000;

using RunBody = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

/// `copied` gains the bytes that slicing and stacking move. Those copies are deferred, so that timing mode
/// never reads a value that it has not computed.
std::vector<Tensor> run_loop(const Node& node, const std::vector<Tensor>& inputs, const RunBody& run_body,
                             std::uint64_t& copied);

}  // namespace nnpa::execution
