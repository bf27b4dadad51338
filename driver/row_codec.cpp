// DLFloat16 conversion of short rows, compiled once for each instruction set.
#include "nnpa/driver/row_codec.hpp"

#include <algorithm>

#include "nnpa/firmware/isa/float16.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "row_codec.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnpa::driver::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A row's last vector overlaps the one before it, so that no pad cell is touched.

template <std::size_t MaxLanes>
bool encode_vectors(const float* const* values, std::uint16_t* const* cells, std::size_t rows,
                    std::size_t lanes) {
  const hn::CappedTag<float, MaxLanes> floats;
  const hn::RebindToSigned<decltype(floats)> ints;
  const hn::Rebind<std::uint16_t, decltype(floats)> shorts;
  const std::size_t width = hn::Lanes(floats);
  const auto ninf = hn::Set(ints, isa::kNinf);
  const auto round_and_rebias = hn::Set(ints, 0x2000 - (0xC000 << 14));
  auto largest = hn::Zero(ints);
  for (std::size_t row = 0; row < rows; ++row) {
    const float* from = values[row];
    std::uint16_t* to = cells[row];
    for (std::size_t next = 0; next < lanes; next += width) {
      const std::size_t lane = std::min(next, lanes - width);
      const auto bits = hn::BitCast(ints, hn::LoadU(floats, from + lane));
      const auto rebiased =
          hn::ShiftRight<14>(hn::Add(hn::And(bits, hn::Set(ints, 0x7FFFFFFF)), round_and_rebias));
      const auto magnitude = hn::Min(hn::Max(rebiased, hn::Zero(ints)), ninf);
      const auto sign = hn::And(hn::ShiftRight<16>(bits), hn::Set(ints, 0x8000));
      largest = hn::Max(largest, magnitude);
      hn::StoreU(hn::DemoteTo(shorts, hn::Or(sign, magnitude)), shorts, to + lane);
    }
  }
  return !hn::AllFalse(ints, hn::Eq(largest, ninf));
}

template <std::size_t MaxLanes>
bool decode_vectors(const std::uint16_t* const* cells, float* const* values, std::size_t rows,
                    std::size_t lanes) {
  const hn::CappedTag<float, MaxLanes> floats;
  const hn::RebindToSigned<decltype(floats)> ints;
  const hn::Rebind<std::uint16_t, decltype(floats)> shorts;
  const std::size_t width = hn::Lanes(floats);
  const auto ninf = hn::Set(ints, isa::kNinf);
  auto largest = hn::Zero(ints);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint16_t* from = cells[row];
    float* to = values[row];
    for (std::size_t next = 0; next < lanes; next += width) {
      const std::size_t lane = std::min(next, lanes - width);
      const auto cell = hn::PromoteTo(ints, hn::LoadU(shorts, from + lane));
      const auto magnitude = hn::And(cell, ninf);
      const auto sign = hn::ShiftLeft<16>(hn::Xor(cell, magnitude));
      const auto rebiased = hn::ShiftLeft<14>(hn::Add(magnitude, hn::Set(ints, 0xC000)));
      const auto bits = hn::Or(sign, hn::IfThenZeroElse(hn::Eq(magnitude, hn::Zero(ints)), rebiased));
      largest = hn::Max(largest, magnitude);
      hn::StoreU(hn::BitCast(floats, bits), floats, to + lane);
    }
  }
  return !hn::AllFalse(ints, hn::Eq(largest, ninf));
}

bool encode_any(const float* const* values, std::uint16_t* const* cells, std::size_t rows,
                std::size_t lanes) {
  if (lanes >= 16) return encode_vectors<16>(values, cells, rows, lanes);
  if (lanes >= 4) return encode_vectors<4>(values, cells, rows, lanes);
  return encode_vectors<1>(values, cells, rows, lanes);
}

bool decode_any(const std::uint16_t* const* cells, float* const* values, std::size_t rows,
                std::size_t lanes) {
  if (lanes >= 16) return decode_vectors<16>(cells, values, rows, lanes);
  if (lanes >= 4) return decode_vectors<4>(cells, values, rows, lanes);
  return decode_vectors<1>(cells, values, rows, lanes);
}

}  // namespace nnpa::driver::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::driver {

HWY_EXPORT(encode_any);
HWY_EXPORT(decode_any);

bool encode_rows(const float* const* values, std::uint16_t* const* cells, std::size_t rows,
                 std::size_t lanes) {
  return HWY_DYNAMIC_DISPATCH(encode_any)(values, cells, rows, lanes);
}

bool decode_rows(const std::uint16_t* const* cells, float* const* values, std::size_t rows,
                 std::size_t lanes) {
  return HWY_DYNAMIC_DISPATCH(decode_any)(cells, values, rows, lanes);
}

}  // namespace nnpa::driver
#endif
