// Where a plan's time goes and why, as text for people. Each section starts with a blank line.
#pragma once

#include <string>

#include "nnpa/runtime/session/report.hpp"

namespace nnpa::cli {

/// "nnpa+host" for a composite that has operations on both.
std::string unit_label(const NodeReport& node);

/// Its rows add up to the latency.
std::string view_time_by_reason(const Report& report);
/// Unless `all` is set, repeats of a node share a row, and folded nodes have none.
std::string view_nodes(const Report& report, bool all);

}  // namespace nnpa::cli
