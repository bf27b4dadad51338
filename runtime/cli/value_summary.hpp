// Values and errors in a few words, whatever NaNs and infinities they hold.
#pragma once

#include <string>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa::cli {

/// The first few values; of a longer tensor also their range, and how many are NaN or infinite.
std::string summarize_values(const Output& output);

/// A relative error, as "0.271%" or "infinite".
std::string format_error(double error);

}  // namespace nnpa::cli
