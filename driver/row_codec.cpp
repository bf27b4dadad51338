// DLFloat16 conversion of short rows, compiled once for each instruction set.
#include "nnpa/driver/row_codec.hpp"

#include <algorithm>

#include "nnpa/firmware/isa/float16.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "row_codec.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.
#include <hwy/highway.h>

#include "nnpa/firmware/isa/float16-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nnpa::driver::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR
using namespace isa::HWY_NAMESPACE;

// A row's last vector overlaps the one before it, so that no pad cell is touched.

template <std::size_t MaxLanes>
bool encode_vectors(const float* const* values, std::uint16_t* const* cells, std::size_t rows,
                    std::size_t lanes) {
  const hn::CappedTag<std::int16_t, MaxLanes> d;
  const hn::Repartition<float, decltype(d)> floats;
  const std::size_t width = hn::Lanes(d);
  auto largest = hn::Zero(d);
  for (std::size_t row = 0; row < rows; ++row) {
    const float* from = values[row];
    auto* to = reinterpret_cast<std::int16_t*>(cells[row]);
    for (std::size_t next = 0; next < lanes; next += width) {
      const std::size_t lane = std::min(next, lanes - width);
      hn::StoreU(
          encode_numbers(hn::LoadU(floats, from + lane), hn::LoadU(floats, from + lane + width / 2), largest),
          d, to + lane);
    }
  }
  return is_any_ninf(largest);
}

template <std::size_t MaxLanes>
bool decode_vectors(const std::uint16_t* const* cells, float* const* values, std::size_t rows,
                    std::size_t lanes) {
  const hn::CappedTag<std::int16_t, MaxLanes> d;
  const std::size_t width = hn::Lanes(d);
  auto largest = hn::Zero(d);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto* from = reinterpret_cast<const std::int16_t*>(cells[row]);
    float* to = values[row];
    for (std::size_t next = 0; next < lanes; next += width) {
      const std::size_t lane = std::min(next, lanes - width);
      store_numbers(hn::LoadU(d, from + lane), largest, to + lane);
    }
  }
  return is_any_ninf(largest);
}
#endif

bool encode_any(const float* const* values, std::uint16_t* const* cells, std::size_t rows,
                std::size_t lanes) {
#if HWY_TARGET != HWY_SCALAR
  if (lanes >= 32) return encode_vectors<32>(values, cells, rows, lanes);
  if (lanes >= 8) return encode_vectors<8>(values, cells, rows, lanes);
#endif
  bool any_ninf = false;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t lane = 0; lane < lanes; ++lane)
      any_ninf |= isa::is_ninf(cells[row][lane] = isa::to_dlfloat16(values[row][lane]));
  }
  return any_ninf;
}

bool decode_any(const std::uint16_t* const* cells, float* const* values, std::size_t rows,
                std::size_t lanes) {
#if HWY_TARGET != HWY_SCALAR
  if (lanes >= 32) return decode_vectors<32>(cells, values, rows, lanes);
  if (lanes >= 8) return decode_vectors<8>(cells, values, rows, lanes);
#endif
  bool any_ninf = false;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      values[row][lane] = isa::from_dlfloat16(cells[row][lane]);
      any_ninf |= isa::is_ninf(cells[row][lane]);
    }
  }
  return any_ninf;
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
