// The text behind the elements of string tensors. It is private to Tensor.
//
// Each distinct string is stored once in the process, under a handle that is never reused. It is freed when
// its last owner goes, so a server that sees ever new strings does not grow.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace nnpa::string_pool {

using Handle = std::uint64_t;
/// Keeps some strings alive.
using Owner = std::shared_ptr<void>;

/// Writes a handle for each string.
Owner intern(const std::vector<std::string>& strings, Handle* handles);

// These fail on a handle whose string is gone.
Owner share(std::span<const Handle> handles);
std::vector<std::string> read(std::span<const Handle> handles);

}  // namespace nnpa::string_pool
