// Opens a model's external data, and nothing that lies outside its folder.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "nnpa/runtime/graph/input_file.hpp"

namespace nnpa::onnx {

class ExternalFiles {
 public:
  explicit ExternalFiles(std::string model_path) : model_path_(std::move(model_path)) {}

  /// With links followed, `location` must lie in the model's folder or in the one that the model file's own
  /// link leads to.
  std::shared_ptr<const InputFile> open(const std::string& location);

 private:
  std::string model_path_;
  std::map<std::string, std::shared_ptr<const InputFile>> files_;
};

}  // namespace nnpa::onnx
