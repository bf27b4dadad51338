// Session options as users spell them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nnpa/runtime/graph/options.hpp"

namespace nnpa {

std::string to_text(Mode mode);
std::string to_text(Placement placement);
std::string to_text(StackKind stack);
/// The list that parse_quantization reads.
std::string to_text(const Quantization& quantization);

// Each fails on an unknown word, and suggests the nearest.
Mode parse_mode(std::string_view word);
Placement parse_placement(std::string_view word);
StackKind parse_stack(std::string_view word);
/// From the values of --nnpa-quant-dynamic and --nnpa-quant-op-types. An empty list keeps the defaults.
Quantization parse_quantization(std::string_view scheme, std::string_view op_types = "");
/// "MatMul", "Gemm" or "Conv" if `type` is that in any case of letters, and otherwise `type`.
std::string spell_quantized_type(std::string_view type);

/// The parts between separators, without the spaces around them. Empty text has none.
std::vector<std::string> split_list(std::string_view list, std::string_view separators = ",");

/// As "4096", "512M" or "2GiB". The units are powers of 1024.
std::optional<double> parse_size(std::string_view word);

}  // namespace nnpa
