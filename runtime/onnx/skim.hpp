// Walks a file's outer messages and steps over the weights, so that they are neither read nor copied.
#pragma once

#include <cstdint>
#include <string>

#include "nnpa/runtime/graph/input_file.hpp"

namespace nnpa::onnx {

/// Data of more bytes than this stays in its file until it is needed.
inline constexpr std::uint64_t kEagerBytes = 1024;

enum class Message : std::uint8_t { other, model, function, graph, node, attribute, tensor };

/// The file's message, with each long run of tensor data replaced by its place in the file.
std::string skim(const InputFile& file, Message message);

}  // namespace nnpa::onnx
