// What onnx-mlir would take, and what to change there, as text for people. Each starts with a blank line.
#pragma once

#include "nnpa/runtime/studies/advice.hpp"
#include "nnpa/runtime/studies/estimate.hpp"

namespace nnpa::cli {

std::string view_estimate(const std::optional<Estimate>& estimate);
/// `is_saved` tells whether the file at `options.config_path` is being written.
std::string view_advice(const Advice& advice, const AdviceOptions& options, bool is_saved);

}  // namespace nnpa::cli
