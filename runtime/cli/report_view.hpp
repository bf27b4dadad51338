// A run's report and outputs as text for people.
#pragma once

#include <string>
#include <vector>

#include "nnpa/runtime/cli/shared_options.hpp"

namespace nnpa::cli {

/// One line: the share of the accelerator's time that no measurement backs.
std::string view_extrapolation(double share);
/// One line: the model, the device and the choices made.
std::string view_title(const Model& model, const Report& report);

// Each of these is a section that starts with a blank line, or nothing.
std::string view_inputs(const Model& model, const GatheredInputs& inputs, std::uint64_t seed);
std::string view_outputs(const std::vector<Output>& outputs, Mode mode);
std::string view_latency(const Report& report);
std::string view_offload(const Report& report);
std::string view_costliest_nodes(const Report& report, std::size_t count);
std::string view_counters(const Report& report);
std::string view_range_problems(const Report& report);
std::string view_shared_use(const Report& report);

}  // namespace nnpa::cli
