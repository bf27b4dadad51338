// DLFloat16 numbers, a vector of cells at a time. Highway reads this file once for each instruction set.
//
// These are the quick forms of the conversions in float16.hpp. They give the wrong result for NINF, but raise
// `largest` to it, and the caller then does that rare part again in a slower way.
#if defined(NNPA_ISA_FLOAT16_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NNPA_ISA_FLOAT16_INL
#undef NNPA_ISA_FLOAT16_INL
#else
#define NNPA_ISA_FLOAT16_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "nnpa/firmware/isa/float16.hpp"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace nnpa::isa::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The lower and upper 16 bits of the fp32 value of each cell. Apart, they take twice the cells at once.
template <typename Cells>
struct Halves {
  Cells lower, upper;
};

template <typename Cells>
HWY_INLINE Halves<Cells> decode_numbers(Cells cells, Cells& largest) {
  const hn::DFromV<Cells> d;
  const Cells magnitude = hn::And(cells, hn::Set(d, 0x7FFF));
  largest = hn::Max(largest, magnitude);
  const Cells fields = hn::And(hn::ShiftRight<2>(cells), hn::Set(d, ~0x6000));
  return {hn::ShiftLeft<14>(cells),
          fields + hn::IfThenZeroElse(hn::Eq(magnitude, hn::Zero(d)), hn::Set(d, 0x3000))};
}

template <typename Cells>
HWY_INLINE void store_numbers(Cells cells, Cells& largest, float* values) {
  const auto [lower, upper] = decode_numbers(cells, largest);
  hn::StoreInterleaved2(lower, upper, hn::DFromV<Cells>(), reinterpret_cast<std::int16_t*>(values));
}

/// The cells of two vectors of values, in their order.
template <typename Cells, typename Floats>
HWY_INLINE Cells encode_numbers(Floats first, Floats second, Cells& largest) {
  const hn::DFromV<Cells> d;
  const hn::Repartition<std::int32_t, decltype(d)> words;
  const auto rebiased = [&](Floats x) HWY_ATTR {
    const auto magnitude = hn::And(hn::BitCast(words, x), hn::Set(words, 0x7FFFFFFF));
    return hn::ShiftRight<14>(magnitude + hn::Set(words, 0x2000 - 0x30000000));
  };
  // Narrowing saturates, which turns overflow into NINF and keeps the signs.
  const Cells magnitude = hn::Max(hn::ReorderDemote2To(d, rebiased(first), rebiased(second)), hn::Zero(d));
  const Cells signs = hn::ReorderDemote2To(d, hn::BitCast(words, first), hn::BitCast(words, second));
  largest = hn::Max(largest, magnitude);
  const Cells cells = hn::Or(magnitude, hn::And(signs, hn::Set(d, INT16_MIN)));
  if constexpr (sizeof(Cells) <= 16) {
    return cells;
  } else {
    // Wide x86 vectors narrow each 128 bits apart, so four cells of each operand alternate.
    static constexpr std::int64_t kOrder[2][8] = {{0, 2, 1, 3}, {0, 2, 4, 6, 1, 3, 5, 7}};
    const hn::Repartition<std::uint64_t, decltype(d)> fours;
    const auto order = hn::SetTableIndices(fours, kOrder[sizeof(Cells) / 64]);
    return hn::BitCast(d, hn::TableLookupLanes(hn::BitCast(fours, cells), order));
  }
}

template <typename Cells>
HWY_INLINE bool is_any_ninf(Cells largest) {
  const hn::DFromV<Cells> d;
  return !hn::AllFalse(d, hn::Eq(largest, hn::Set(d, kNinf)));
}

}  // namespace nnpa::isa::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
