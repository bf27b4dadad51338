// Helps an error message say where the fault is and what was probably meant.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa {

/// Runs `action`, and puts `place` before the message of any Error that it throws.
template <typename Action>
decltype(auto) at_place(std::string_view place, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.kind(), text(place, ": ", error.what()));
  }
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Ends a message about an unknown `word`: "; did you mean 'x'?", or else a list of the choices.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

}  // namespace nnpa
