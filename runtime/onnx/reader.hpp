// Reads ONNX's files. Apart from writer.hpp, the rest of this folder is private.
#pragma once

#include <memory>
#include <string>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/input_file.hpp"

namespace nnpa::onnx {

/// Of branches, loop bodies and function calls together.
inline constexpr int kMaxNesting = 30;
/// With functions inlined.
inline constexpr std::int64_t kMaxNodes = 2'000'000;

enum class ExternalData : std::uint8_t { beside_the_file, refused };

/// Validates a model. Its large tensors are deferred, and keep `file` open.
std::shared_ptr<const Graph> read_model(const std::shared_ptr<const InputFile>& file, ExternalData external);

/// Reads a serialized TensorProto. The name may be empty.
std::pair<std::string, Tensor> read_tensor(const std::shared_ptr<const InputFile>& file,
                                           ExternalData external);

/// Reads a serialized sequence of maps with the same keys, as ZipMap makes: the keys, and a row for each map.
std::pair<Strings, Tensor> read_maps(const std::shared_ptr<const InputFile>& file);

}  // namespace nnpa::onnx
