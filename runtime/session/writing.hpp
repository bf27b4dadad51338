// Reports a failed write as the runtime's own error.
#pragma once

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa {

template <typename Action>
void writing(Action&& action) {
  try {
    action();
  } catch (const traces::WriteError& error) {
    throw Error(ErrorKind::output, error.what());
  }
}

}  // namespace nnpa
