// Runs one point of a sweep, and names its figures.
#pragma once

#include "nnpa/runtime/studies/sweep.hpp"

namespace nnpa {

enum class PointKind : std::uint8_t { inference, generation, capacity };

PointKind kind_of_points(const SweepSpec& spec);
/// Every kind's begin with those of an inference.
const std::vector<std::string>& figure_names_of(PointKind kind);

/// Fills in the row's figures and its warning. The spec's axes do not count.
void measure_point(const Model& model, const SweepSpec& spec, SweepRow& row);

}  // namespace nnpa
