// Runs a case in ONNX's test layout against its stored outputs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

struct Tolerance {
  /// With no limit on floats set, these bound the relative L2 error: the first for a run wholly in fp32 or
  /// wider, the second for any other.
  static constexpr double kFullPrecisionError = 1e-3, kReducedPrecisionError = 0.05;
  /// ONNX's own, for whichever of the pair is not set.
  static constexpr double kRtol = 1e-3, kAtol = 1e-7;

  /// On each float output's relative L2 error.
  std::optional<double> max_error;
  /// On each float element: |got - want| <= atol + rtol * |want|.
  std::optional<double> rtol, atol;
  /// How far an 8-bit code may be off.
  std::int64_t code_slack = 0;
  /// The share of class labels that may differ. Labels are wider integers, one for each row.
  double label_mismatch = 0;
};

struct OutputVerdict {
  /// The data set's folder name, and the output's name.
  std::string set, name;
  /// For floats, the relative L2 error.
  std::optional<double> error;
  /// What is wrong; empty if it passed.
  std::string problem;
};

struct CaseVerdict {
  std::vector<OutputVerdict> outputs;
  /// Of the last data set.
  Report report;
};

/// `folder` holds model.onnx and test_data_set_N/{input,output}_K.pb. Fails if the case cannot be run.
CaseVerdict verify_case(const std::string& folder, const SessionOptions& options, const Tolerance& tolerance);

}  // namespace nnpa
