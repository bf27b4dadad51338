// The files of a quantized model, which appear whole or not at all.
#pragma once

#include <optional>

#include "nnpa/runtime/onnx/writer.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa::quantizer {

class ModelOutput {
 public:
  /// Fails at once if `path` cannot be written, or is one of the source's files under any name.
  ModelOutput(const onnx::SourceModel& source, std::string path);

  /// Returns the paths that it wrote.
  Strings write(const Graph& graph, int opset, std::uint64_t most_embedded_bytes);

 private:
  traces::OutputFile open(const std::string& path) const;

  const onnx::SourceModel& source_;
  std::string path_;
  std::optional<traces::OutputFile> file_;
};

}  // namespace nnpa::quantizer
