// Comparisons of cells as 16-bit integers, compiled for each instruction set.
#include "nnpa/sim/datapath/ordering.hpp"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ordering.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnpa::datapath::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using CellTag = hn::ScalableTag<std::int16_t>;
using Cells = hn::Vec<CellTag>;
constexpr Index kCellLanes = hn::MaxLanes(CellTag());

HWY_INLINE Cells repeated(std::uint16_t cell) { return hn::Set(CellTag(), static_cast<std::int16_t>(cell)); }

Ranks rank_sticks(const Sticks& sticks) {
  const CellTag d;
  Cells least = repeated(0x7FFF);
  Cells greatest = repeated(0x8000);
  for (Index i = 0; i < sticks.count; ++i) {
    const auto* cells = reinterpret_cast<const std::int16_t*>(sticks.data + i * sticks.stride);
#pragma GCC unroll 4
    for (Index lane = 0; lane < kCells; lane += kCellLanes) {
      const Cells cell = hn::LoadU(d, cells + lane);
      const Cells negative = hn::ShiftRight<15>(cell);
      const Cells rank = hn::Xor(hn::And(cell, repeated(0x7FFF)), negative) - negative;
      least = hn::Min(least, rank);
      greatest = hn::Max(greatest, rank);
    }
  }
  return {hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, greatest))};
}

bool rectify_sticks(isa::CellFormat format, const Sticks& from, std::uint16_t ceiling, const Sticks& to) {
  const CellTag d;
  const Cells largest = repeated(isa::encode_cell(format, isa::largest_finite(format)));
  const Cells no_number = repeated(isa::encode_cell(format, std::numeric_limits<float>::quiet_NaN()));
  const auto [source, pitch, count, lanes] = from;
  Cells greatest = hn::Zero(d);
  for (Index i = 0; i < count; ++i) {
    const auto* x = reinterpret_cast<const std::int16_t*>(source + i * pitch);
    auto* y = reinterpret_cast<std::int16_t*>(to.data + i * to.stride);
#pragma GCC unroll 4
    for (Index lane = 0; lane < kCells; lane += kCellLanes) {
      Cells cell = hn::LoadU(d, x + lane);
      if (lanes < kCells)
        cell = hn::IfThenElseZero(hn::FirstN(d, std::clamp<Index>(lanes - lane, 0, kCellLanes)), cell);
      const Cells magnitude = hn::And(cell, repeated(0x7FFF));
      greatest = hn::Max(greatest, magnitude);
      // Negative zero is not below zero, and stays.
      const Cells floored = hn::IfThenElse(hn::Eq(magnitude, hn::Zero(d)), cell, hn::Max(cell, hn::Zero(d)));
      hn::StoreU(hn::IfThenElse(hn::Gt(magnitude, largest), no_number, hn::Min(floored, repeated(ceiling))),
                 d, y + lane);
    }
  }
  return !hn::AllFalse(d, hn::Gt(greatest, largest));
}

}  // namespace
}  // namespace nnpa::datapath::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::datapath {

HWY_EXPORT(rank_sticks);
HWY_EXPORT(rectify_sticks);

Ranks rank_range(const Sticks& sticks) { return HWY_DYNAMIC_DISPATCH(rank_sticks)(sticks); }

bool rectify(isa::CellFormat format, const Sticks& from, std::uint16_t ceiling, const Sticks& to) {
  return HWY_DYNAMIC_DISPATCH(rectify_sticks)(format, from, ceiling, to);
}

}  // namespace nnpa::datapath
#endif
