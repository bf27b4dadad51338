// Makes names unique.
#pragma once

#include <string>
#include <unordered_map>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa {

/// Hands out each name once; a later taker gets it with a suffix.
class NamePool {
 public:
  std::string take(const std::string& wanted) {
    std::string name = wanted;
    while (!suffixes_.emplace(name, 0).second) name = text(wanted, "_", ++suffixes_[wanted]);
    return name;
  }

 private:
  std::unordered_map<std::string, std::int64_t> suffixes_;
};

}  // namespace nnpa
