// The runtime's own operators for a softmax whose scores are masked.
//
// However a model spells its mask, it comes to a gain and a bias for each score. A gain of zero drops the
// score, as Where does. Both broadcast against the scores, and are usually much smaller.
#pragma once

#include <cstddef>
#include <string_view>

namespace nnpa::ops {

/// softmax(scores * gain + bias) along the last axis. The result is zero wherever `keep` is zero.
/// Its inputs are the scores, the parts of the mask, and those parts as PrepareMask gives them. The host
/// reads the former, and the device the latter.
inline constexpr std::string_view kMaskedSoftmax = "nnpa::MaskedSoftmax";

/// Takes the parts of a mask, and gives parts of one shape that fit 16-bit cells and have the same effect.
/// Given a bias alone, it takes that for the whole input of a softmax.
inline constexpr std::string_view kPrepareMask = "nnpa::PrepareMask";

/// The order of a mask's parts. `keep` is optional.
enum MaskPart : std::size_t { kMaskBias, kMaskGain, kMaskKeep };
/// Where each set of parts starts among the inputs of MaskedSoftmax.
inline constexpr std::size_t kExactMask = 1, kPreparedMask = 4;

/// An attribute of both: a row that would be NaN is zero instead. It needs `keep`.
inline constexpr const char* kZeroesNan = "zeroes_nan";
/// An attribute of both: the DType to which the masked scores are rounded.
inline constexpr const char* kSumType = "sum_type";
/// An attribute of PrepareMask: the isa::CellFormat that it prepares for.
inline constexpr const char* kCellFormat = "cell_format";

}  // namespace nnpa::ops
