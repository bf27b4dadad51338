// Finds the node that makes the largest part of an output's error.
#pragma once

#include "nnpa/runtime/studies/check.hpp"

namespace nnpa {

/// Called before each run, for its progress callback.
using StartRun = std::function<std::function<void(double)>()>;

struct CulpritSearch {
  const Model& model;
  const Inputs& inputs;
  const SessionOptions &run, &reference;
  /// The output's position, and its values in the run and in the reference, which must differ.
  std::size_t output;
  const Tensor &got, &want;
  /// After this many, the search follows only its best lead.
  int splits;
  const StartRun& start_run;
};

struct Finding {
  std::optional<Culprit> culprit;
  /// If there is none, why not.
  std::string reason;
};

/// It throws only what the progress callback throws.
Finding find_culprit(const CulpritSearch& search);

}  // namespace nnpa
