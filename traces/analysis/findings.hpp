// Says in plain words what costs the most, and what would change it.
#pragma once

#include <string>
#include <vector>

#include "nnpa/traces/analysis/analysis.hpp"

namespace nnpa::traces {

struct Finding {
  /// A stable word for scripts, such as "padding" or "read_bandwidth".
  std::string cause;
  /// The time at stake. No time counts toward two findings.
  double seconds = 0;
  /// What was seen, and what would help.
  std::string text, advice;
};

/// The few largest, largest first.
std::vector<Finding> find_bottlenecks(const Analysis& analysis);

}  // namespace nnpa::traces
