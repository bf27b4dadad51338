// What a model declares about an input or an output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/types.hpp"

namespace nnpa {

struct Dimension {
  /// Negative when it is open.
  std::int64_t size = -1;
  std::string symbol;
};

struct ValueInfo {
  std::string name;
  /// Undefined when it is not declared, or the value is no tensor.
  DType dtype = DType::undefined;
  /// Absent when even the rank is open.
  std::optional<std::vector<Dimension>> shape;
  /// "sequence", "map" or "optional" for a value that is no tensor; otherwise empty.
  std::string container;
  /// An input that also has an initializer, and so need not be given.
  bool has_default = false;

  /// As "float32[batch, 3, ?]".
  std::string describe() const;
};

}  // namespace nnpa
