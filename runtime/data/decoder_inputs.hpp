// What each input of a decoder is for, going by the names that exporters give them.
#pragma once

#include <cstdint>

#include "nnpa/runtime/graph/value_info.hpp"

namespace nnpa {

enum class DecoderInput : std::uint8_t {
  unknown,
  tokens,
  mask,
  positions,
  token_types,
  /// optimum's flag for which of two merged graphs is to run.
  has_past,
  /// The numbers of cached tokens, of all tokens, and of all but one, as fused attention operators take them.
  past_length,
  total_length,
  last_position,
};

DecoderInput role_of(const ValueInfo& input);

}  // namespace nnpa
