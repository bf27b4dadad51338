#include "nnpa/runtime/session/model.hpp"

#include "nnpa/runtime/onnx/reader.hpp"

namespace nnpa {

Model Model::load(const std::string& path) {
  return {onnx::read_model(std::make_shared<InputFile>(path), onnx::ExternalData::beside_the_file),
          path.substr(path.rfind('/') + 1)};
}

Model Model::from_memory(std::span<const std::byte> bytes, std::string name) {
  const auto file = std::make_shared<InputFile>(
      name, std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  return {onnx::read_model(file, onnx::ExternalData::refused), std::move(name)};
}

Model::Model(std::shared_ptr<const Graph> graph, std::string name)
    : graph_(std::move(graph)), name_(std::move(name)) {}

const std::vector<ValueInfo>& Model::inputs() const { return graph_->inputs; }
const std::vector<ValueInfo>& Model::outputs() const { return graph_->outputs; }
const ModelMetadata& Model::metadata() const { return graph_->metadata; }

}  // namespace nnpa
