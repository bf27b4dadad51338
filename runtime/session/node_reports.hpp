// Puts what a run did, node by node, into a report.
#pragma once

#include "nnpa/runtime/execution/engine.hpp"
#include "nnpa/runtime/session/report.hpp"

namespace nnpa {

/// Fills in the nodes of `regions`, which are among the profiled ones, their sums, and the warnings about
/// them.
void report_nodes(const execution::Profiler& profiler, std::span<const std::shared_ptr<plan::Region>> regions,
                  Report& report);

/// A warning for each rule or pin that decided none of the nodes that `report` lists.
Strings pin_warnings(const execution::Engine& engine, const Report& report);

}  // namespace nnpa
