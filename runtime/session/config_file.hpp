// Takes a session's options from onnx-mlir's flags and JSON configuration file, and writes such a file.
#pragma once

#include <string>
#include <vector>

#include "nnpa/runtime/session/report.hpp"

namespace nnpa {

/// Takes the machine (-march), --shapeInformation and quantization from the "compile_options" of
/// `options.config_file`, where `options` do not choose them. It returns a warning for each that it passes
/// over. A Session does this itself; call it to know the outcome beforehand.
std::vector<std::string> apply_compile_options(SessionOptions& options);

/// Sets `options.quantization` from each --nnpa-quant-dynamic and --nnpa-quant-op-types among `words`, as
/// `options.stack` reads them. Under onnx-mlir they add to those of the config file. It returns warnings.
std::vector<std::string> apply_quantization_flags(SessionOptions& options,
                                                  const std::vector<std::string>& words);

/// A file that pins each node to the unit and the precision that it had in `report`, a run with `options`.
std::string config_file_text(const Report& report, const SessionOptions& options);

}  // namespace nnpa
