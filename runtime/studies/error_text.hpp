// An error, for people to read.
#pragma once

#include <string>

namespace nnpa {

/// A relative error, as "0.271%" or "infinite".
std::string format_error(double error);

}  // namespace nnpa
