// How far a path's error depends on the way that the device adds up products, which is not public.
#pragma once

#include "nnpa/runtime/studies/compare.hpp"

namespace nnpa {

/// Up to this many multiply-adds in fp16, over all paths and input sets, the range is measured unasked.
inline constexpr std::uint64_t kMostMacsForErrorRange = 500'000'000;

/// Fills in the `accumulations` of each path but the reference. `sessions` has the paths' options.
void add_error_range(const Model& model, const InputSets& sets, const CompareOptions& options,
                     const std::vector<SessionOptions>& sessions, Comparison& comparison);

}  // namespace nnpa
