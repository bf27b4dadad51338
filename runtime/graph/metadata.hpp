// What a model's file says about the model. Nothing that runs it looks at this.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace nnpa {

struct ModelMetadata {
  std::string producer_name, domain, description;
  std::string graph_name, graph_description;
  /// The model's own version, if it has one.
  std::optional<std::int64_t> version;
  /// ONNX's `metadata_props`.
  std::map<std::string, std::string> properties;
};

}  // namespace nnpa
