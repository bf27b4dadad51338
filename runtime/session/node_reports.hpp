// Puts what a run did, node by node, into a report.
#pragma once

#include "nnpa/runtime/execution/engine.hpp"
#include "nnpa/runtime/session/report.hpp"

namespace nnpa {

/// Fills in the nodes of `regions`, which are among the engine's profiled ones, their sums, and the warnings
/// about them.
void report_nodes(const execution::Engine& engine, std::span<const std::shared_ptr<plan::Region>> regions,
                  Report& report);

/// Adds a warning for each rule or pin that decided none of the nodes that `report` lists.
void report_pins(const execution::Engine& engine, Report& report);

}  // namespace nnpa
