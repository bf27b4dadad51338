// What changed between two traces.
#pragma once

#include <string>
#include <vector>

#include "nnpa/traces/analysis/analysis.hpp"

namespace nnpa::traces {

/// Seconds. A side that lacks the row has zero.
struct TimeChange {
  std::string name, op;
  double before = 0, after = 0;

  double change() const { return after - before; }
};

/// A side that lacks the setting has an empty value.
struct SettingChange {
  std::string key, before, after;
};

struct Comparison {
  std::vector<SettingChange> settings;
  /// The total, then each of time_parts().
  std::vector<TimeChange> parts;
  /// Largest change first. Nodes are matched by name alone, since quantization may change their operator.
  std::vector<TimeChange> operators, nodes;
};

Comparison compare_traces(const Analysis& before, const Analysis& after);

}  // namespace nnpa::traces
