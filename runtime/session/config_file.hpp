// Writes onnx-mlir's JSON configuration file.
#pragma once

#include <string>

#include "nnpa/runtime/session/report.hpp"

namespace nnpa {

/// A file that pins each node to the unit and the precision that it had in `report`, a run with `options`.
std::string config_file_text(const Report& report, const SessionOptions& options);

}  // namespace nnpa
