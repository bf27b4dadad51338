// onnx-mlir's --shapeInformation, which fixes input dimensions when a model is compiled.
#pragma once

#include <string_view>
#include <vector>

#include "nnpa/runtime/graph/value_info.hpp"

namespace nnpa {

/// Fails unless `spelling` is of the form "0:1x3x-1,2-4:8,-1:1".
void check_shape_information(std::string_view spelling);

/// The inputs as the compiler then declares them. An entry names an input by its index among those that have
/// no initializer, a range of them, or with -1 all that no other entry names. Its sizes replace the outermost
/// dimensions, and -1 leaves or makes one open. Fails on an index that the model lacks, and on a size that
/// contradicts the model's.
std::vector<ValueInfo> with_shape_information(std::vector<ValueInfo> inputs, std::string_view spelling);

}  // namespace nnpa
