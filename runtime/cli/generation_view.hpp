// What `generate` found, as text for people.
#pragma once

#include <string>

#include "nnpa/runtime/studies/generate.hpp"

namespace nnpa::cli {

/// The tokens, their rate, and where the time goes, with the costliest `operators`.
std::string view_generation(const Generation& generation, std::size_t operators);
/// The report's wall times must be those of the steps.
std::string view_real_time(const Generation& generation);

}  // namespace nnpa::cli
