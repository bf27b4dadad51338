// Checks a run's outputs against the fp32 host path, and finds the node that did the most harm.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

struct CheckOptions {
  static constexpr double kMaxError = 0.05;

  /// Those of the run that is checked.
  SessionOptions session;
  /// The largest relative error that an output may have.
  double max_error = kMaxError;
  /// The search takes several more runs, and keeps every intermediate tensor of one.
  bool finds_culprit = true;
  /// Called with an estimate of the share that is done. Throwing cancels.
  std::function<void(double)> progress;
};

struct OutputCheck {
  enum class Measure : std::uint8_t {
    /// |got - want| / |want| in the L2 norm: for floats, and for 8-bit codes, which stand for floats.
    relative_l2,
    /// The elements that differ, for each that is nonzero in the reference, and at most 1. It is for labels,
    /// indices and booleans, where a near miss is as wrong as any other.
    mismatches,
  };

  std::string name;
  Measure measure = Measure::relative_l2;
  double error = 0;
  bool passed = true;
  /// What the error alone does not say, such as why it is infinite. It may be empty.
  std::string remark;
};

/// A node whose own inexactness harms an output. Nodes that only pass on or amplify that are not to blame.
struct Culprit {
  std::string node, op, unit, precision;
  /// The nodes whose work it does too.
  std::vector<std::string> fused;
  /// The output with the largest error, and the share of that error, up to 1, which this node makes.
  std::string output;
  double share = 0;
  /// If set, `share` is that of the whole loop, in which this node made the worst step that was found.
  bool shares_loop = false;
  /// False if the error is spread over so many nodes that the search stopped before it had ruled out all.
  bool complete = true;
};

struct Check {
  double max_error = CheckOptions::kMaxError;
  /// In the model's order.
  std::vector<OutputCheck> outputs;
  /// None if the outputs are exact, if none was wanted, or for a reason in `notes`.
  std::optional<Culprit> culprit;
  std::vector<std::string> notes;

  bool passed() const;
  /// The largest among the outputs.
  double error() const;
  std::string to_json() const;
};

/// `outputs` are what a session with these options gave for `inputs`. The check has sessions of its own, so
/// it changes nothing in that one, and it logs nothing. Its reference is our own stack on the host, without
/// pins or load-time quantization, whichever stack the run had.
Check check_outputs(const Model& model, const Inputs& inputs, const std::vector<Output>& outputs,
                    const CheckOptions& options = {});

}  // namespace nnpa
