// The units that a trace has, which may be fewer or more than this build's.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "nnpa/traces/event_names.hpp"

namespace nnpa::traces {

/// Bounds the memory that a trace's header can ask for.
constexpr std::size_t kMaxTraceUnits = 64;

/// Units in the trace's order. A name that this build knows keeps its value of Unit, wherever it stands in
/// the trace. Any other name gets a value from kUnits up.
class UnitList {
 public:
  static UnitList of_this_build() {
    UnitList list;
    for (const std::string_view name : kUnitNames) list.add(name);
    return list;
  }

  /// Returns the value for `name`, and lists it if it is new.
  Unit add(std::string_view name) {
    const auto listed = std::ranges::find(names_, name);
    if (listed != names_.end()) return units_[listed - names_.begin()];
    units_.push_back(find_name<Unit>(kUnitNames, name).value_or(static_cast<Unit>(kUnits + size())));
    names_.emplace_back(name);
    return units_.back();
  }

  std::size_t size() const { return units_.size(); }
  Unit unit(std::size_t place) const { return units_[place]; }
  const std::string& name(std::size_t place) const { return names_[place]; }
  /// Gives size() for a unit that is not listed.
  std::size_t place_of(Unit unit) const { return std::ranges::find(units_, unit) - units_.begin(); }

 private:
  std::vector<Unit> units_;
  std::vector<std::string> names_;
};

}  // namespace nnpa::traces
