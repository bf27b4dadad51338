// Values in a few words, whatever NaNs and infinities they hold.
#pragma once

#include <string>

#include "nnpa/runtime/session/session.hpp"
#include "nnpa/runtime/studies/error_text.hpp"

namespace nnpa::cli {

/// The first few values; of a longer tensor also their range, and how many are NaN or infinite.
std::string summarize_values(const Output& output);

}  // namespace nnpa::cli
