// Notices when quantizing a float model as it loads has made it slower.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

/// `report` is of a run of `inputs` with `options`. If those quantize the model and it would be faster
/// without, this gives a warning that names the nodes that lost the most time. It plans the model once more
/// to know, and throws only what `progress` throws.
std::optional<std::string> slow_quantization_warning(const Model& model, const Inputs& inputs,
                                                     const SessionOptions& options, const Report& report,
                                                     const std::function<void(double)>& progress = nullptr);

/// The same for two runs that have been made.
std::optional<std::string> slow_quantization_warning(const Report& quantized, const Report& unquantized);

}  // namespace nnpa
