// The names that traces and reports give to the enumerations of the event stream.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "nnpa/traces/events.hpp"
#include "nnpa/traces/unit_names.hpp"

namespace nnpa::traces {

/// The version of both trace formats. A reader refuses a higher one.
constexpr int kTraceVersion = 1;

// Each is indexed by its enumeration.
constexpr std::array<std::string_view, 4> kStallNames{"", "operands", "buffer", "memory"};
constexpr std::array<std::string_view, 2> kActivityNames{"compute", "layout"};
constexpr std::array<std::string_view, 3> kDetailNames{"nodes", "instructions", "micro-ops"};

constexpr std::size_t kUnits = kUnitNames.size();

template <typename Enum>
constexpr std::size_t index_of(Enum value) {
  return static_cast<std::size_t>(value);
}

/// A unit's place among the units of all accelerators.
constexpr std::size_t index_of(const UnitEvent& event) {
  return event.accelerator * kUnits + index_of(event.unit);
}

/// An event of the unit that stands at `index` among them.
constexpr UnitEvent unit_event(std::size_t index, std::string_view micro_op = {}, Stall stall = Stall::none,
                               std::uint64_t bytes = 0) {
  return {static_cast<int>(index / kUnits), static_cast<Unit>(index % kUnits), micro_op, stall, bytes};
}

template <typename Enum, std::size_t Count>
constexpr std::optional<Enum> find_name(const std::array<std::string_view, Count>& names,
                                        std::string_view name) {
  for (std::size_t i = 0; i < Count; ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// The fields of InstructionTotals, as both formats store them.
constexpr std::array<std::string_view, 8> kTotalNames{"overhead_ps",   "waiting_ps",  "fp16_macs",
                                                      "s8_macs",       "issued_macs", "bytes_read",
                                                      "bytes_written", "dram_bytes"};
/// Every trace has this many of them. One that comes after these counts as zero where it is missing.
constexpr std::size_t kRequiredTotals = 7;
using TotalValues = std::array<std::uint64_t, kTotalNames.size()>;

constexpr TotalValues values_of(const InstructionTotals& totals) {
  return {static_cast<std::uint64_t>(totals.overhead),
          static_cast<std::uint64_t>(totals.waiting),
          totals.fp16_macs,
          totals.s8_macs,
          totals.issued_macs,
          totals.bytes_read,
          totals.bytes_written,
          totals.dram_bytes};
}

constexpr InstructionTotals totals_of(int core, const TotalValues& values) {
  return {core,
          static_cast<Picoseconds>(values[0]),
          static_cast<Picoseconds>(values[1]),
          values[2],
          values[3],
          values[4],
          values[5],
          values[6],
          values[7]};
}

}  // namespace nnpa::traces
