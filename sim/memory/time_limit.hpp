// The most time that the clock can count.
#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "nnpa/traces/events.hpp"

namespace nnpa::sim {

struct Settings;

/// About 11.6 days. Nine times as much still fits a Picoseconds, so a sum of a few times can be checked after
/// it is made.
inline constexpr traces::Picoseconds kMostTime = 1'000'000'000'000'000'000;

/// A time that is too long comes out as one that check_time refuses.
inline traces::Picoseconds from_nanoseconds(double nanoseconds) {
  return std::llround(std::min(nanoseconds * 1e3, 2.0 * kMostTime));
}

/// Throws a ConfigError that names `work`, and the settings that differ from their preset.
[[noreturn]] void refuse_time(const Settings& settings, std::string_view work);

inline void check_time(traces::Picoseconds time, const Settings& settings, std::string_view work) {
  if (time > kMostTime) refuse_time(settings, work);
}

}  // namespace nnpa::sim
