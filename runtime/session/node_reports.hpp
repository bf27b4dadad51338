// Puts what a run did, node by node, into a report.
#pragma once

#include "nnpa/runtime/execution/engine.hpp"
#include "nnpa/runtime/session/report.hpp"

namespace nnpa {

/// Fills in the nodes of the engine's latest run, their sums, and the warnings about them.
void report_nodes(const execution::Engine& engine, Report& report);

/// Adds a warning for each rule or pin that decided none of the nodes that `report` lists.
void report_pins(const execution::Engine& engine, Report& report);

}  // namespace nnpa
