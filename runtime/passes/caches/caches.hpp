// The passes for a KV cache that a session keeps. They run in this order, after fuse_transposes and before
// fuse_masks.
#pragma once

#include "nnpa/runtime/passes/pass.hpp"

namespace nnpa::passes {

/// Finds the states that only grow by new rows and are only multiplied by, and has the program work on them
/// where they lie. Any other state stays an input and a result.
void append_to_caches(Program& program, const PassOptions& options);

/// Keeps the rows that a padded cache does not have yet out of every softmax. See CachePadding.
void bar_cache_padding(Program& program, const PassOptions& options);

}  // namespace nnpa::passes
