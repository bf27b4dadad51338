// A comparison of precisions as text for people.
#pragma once

#include "nnpa/runtime/studies/compare.hpp"

namespace nnpa::cli {

// Each of these is a section that starts with a blank line, or nothing.
/// A column for each path. If the first is what the errors are measured against, it shows none.
std::string view_paths(const std::vector<PathAccuracy>& paths, bool first_is_exact,
                       std::optional<double> threshold = {});
/// The same, with the rows that flip and the errors that are infinite.
std::string view_side_by_side(const Comparison& comparison, std::optional<double> threshold);
/// The errors under each way to add up products, or else a line on how to get them.
std::string view_error_range(const Comparison& comparison);
std::string view_worst_nodes(const PathAccuracy& path, std::size_t count);

}  // namespace nnpa::cli
