#include "nnpa/runtime/data/decoder_inputs.hpp"

#include <algorithm>
#include <cctype>

namespace nnpa {

DecoderInput role_of(const ValueInfo& input) {
  std::string name = input.name;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  if (has("mask") && !has("encoder")) return DecoderInput::mask;
  if (input.dtype == DType::boolean) return has("cache") ? DecoderInput::has_past : DecoderInput::unknown;
  if (input.dtype != DType::int64 && input.dtype != DType::int32) return DecoderInput::unknown;
  if (has("position") || name == "pos" || name == "input_pos") return DecoderInput::positions;
  if (has("token_type")) return DecoderInput::token_types;
  if (has("seqlens_k")) return DecoderInput::last_position;
  if (has("len") && has("past")) return DecoderInput::past_length;
  if (has("len") && has("total")) return DecoderInput::total_length;
  if (has("ids") || has("token") || name == "idx" || name == "input" || name == "x")
    return DecoderInput::tokens;
  return DecoderInput::unknown;
}

}  // namespace nnpa
