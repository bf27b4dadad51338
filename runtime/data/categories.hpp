// The strings that a model's encoders know.
#pragma once

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa {

/// Empty unless the node looks strings up.
inline Strings categories_of(const Node& node) {
  for (const char* name : {"cats_strings", "keys_strings", "classes_strings"}) {
    if (const auto* words = std::get_if<Strings>(node.attributes.find(name))) return *words;
  }
  const auto* keys = std::get_if<Tensor>(node.attributes.find("keys_tensor"));
  return keys != nullptr && keys->dtype() == DType::string ? keys->strings() : Strings();
}

}  // namespace nnpa
