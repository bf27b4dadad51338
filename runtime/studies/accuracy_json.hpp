// A path's figures, as the JSON of `compare` and of `quantize` has them.
#pragma once

#include "nnpa/runtime/studies/compare.hpp"

namespace nnpa {

/// An array with an item on each line.
std::string json_list(const std::vector<std::string>& items, std::string_view indent);
std::string path_json(const PathAccuracy& path);

}  // namespace nnpa
