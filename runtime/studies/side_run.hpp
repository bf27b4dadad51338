// A run that a study makes beside the user's own, only to learn its time.
#pragma once

#include <exception>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

struct SideRun {
  std::optional<Report> report;
  /// If there is no report, why not, and what was thrown.
  std::string refusal;
  std::exception_ptr error;
};

/// Runs in timing mode on this thread, and logs nothing. It throws only what `progress` throws.
SideRun run_aside(const Model& model, const Inputs& inputs, SessionOptions options,
                  const std::function<void(double)>& progress);

}  // namespace nnpa
