// Opens a model's external data, and nothing that lies outside its folder.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/input_file.hpp"

namespace nnpa::onnx {

class ExternalFiles {
 public:
  explicit ExternalFiles(std::string model_path) : model_path_(std::move(model_path)) {}

  struct Opened {
    /// Null if the data has not been downloaded, and `absence` then says what is there instead.
    std::shared_ptr<const InputFile> file;
    std::string absence;
  };

  /// With links followed, `location` must lie in the model's folder or in the one that the model file's own
  /// link leads to.
  const Opened& open(const std::string& location);
  /// Of those that have been opened.
  std::vector<std::string> paths() const;

 private:
  std::string model_path_;
  std::map<std::string, Opened> files_;
};

}  // namespace nnpa::onnx
