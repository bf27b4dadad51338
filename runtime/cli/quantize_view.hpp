// What `quantize` prints.
#pragma once

#include "nnpa/runtime/studies/quantize.hpp"

namespace nnpa::cli {

/// The gain and the error, the samples that they rest on, and what became of the products; or the refusal.
std::string view_quantization(const QuantizeResult& result);

}  // namespace nnpa::cli
