// The runtime's own operators on a KV cache that a session keeps. They alone can read a value that has an
// Operand::state. Its type may have more rows than the state does, and those count as zeros.
#pragma once

namespace nnpa::ops {

/// Inputs: the cache, its new rows and, optionally, where the model means to put them. Gives the longer
/// cache.
inline constexpr const char* kAppendToCache = "nnpa::AppendToCache";

/// Multiplies a stack of matrices by the cache's: by their transposes, for keys, if it has "transpose_b".
inline constexpr const char* kCacheMatMul = "nnpa::CacheMatMul";

}  // namespace nnpa::ops
