// The check of a run as text for people.
#pragma once

#include <optional>
#include <string>

#include "nnpa/runtime/studies/check.hpp"

namespace nnpa::cli {

/// A section that starts with a blank line. Without a check it is a reminder, if the run has values from the
/// device, or else nothing.
std::string view_check(const std::optional<Check>& check, const Report& report);

}  // namespace nnpa::cli
