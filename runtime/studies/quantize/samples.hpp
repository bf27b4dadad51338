// Parts the user's samples into those to calibrate on and those to judge by.
#pragma once

#include <set>

#include "nnpa/runtime/studies/compare.hpp"
#include "nnpa/runtime/studies/quantize/progress.hpp"

namespace nnpa::quantizer {

/// Input sets, with the float model's outputs for each.
struct Examples {
  InputSets sets{.count = 0};
  std::vector<std::vector<Output>> expected;
  std::size_t samples = 0;

  /// Runs the first `count` sets, or all of them.
  PathAccuracy measure(Session& session, const Progress& progress, std::size_t count = SIZE_MAX) const;
};

struct Samples {
  /// With fewer samples than this, none is held out.
  static constexpr std::size_t kEnoughToHoldOut = 8;

  Examples calibration, held_out;
  /// The inputs that any set gives.
  std::set<std::string> given;

  /// Those that a model's final error is measured on.
  const Examples& judged() const { return held_out.samples > 0 ? held_out : calibration; }
};

/// Holds out every third set. If there are few sets and they are batches, it holds out every third row.
/// `reference` has the options of the session that gives the expected outputs.
Samples split_samples(const Model& model, const InputSets& sets, const SessionOptions& reference,
                      const Progress& progress);

}  // namespace nnpa::quantizer
