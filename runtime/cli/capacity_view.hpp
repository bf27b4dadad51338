// What `capacity` found, for people.
#pragma once

#include <string>

#include "nnpa/runtime/studies/capacity.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa::cli {

/// A table of the points, and the answer.
std::string view_capacity(const Capacity& capacity);

void write_capacity_html(traces::OutputFile& file, const Model& model, const Capacity& capacity);

}  // namespace nnpa::cli
