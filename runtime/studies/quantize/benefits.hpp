// Finds the products that may be quantized, and what each would gain in simulated time.
#pragma once

#include "nnpa/runtime/studies/quantize/frontier.hpp"
#include "nnpa/runtime/studies/quantize/trials.hpp"

namespace nnpa::quantizer {

/// What a node does when the runtime itself is told to quantize all that it can.
struct Eligibility {
  /// The first input set for which it ran.
  std::size_t set = 0;
  /// Its share of the model's multiply-adds, on that set.
  double share = 0;
  /// False if it needs fp32, the s8 unit cannot take it, or an option or a pin leaves it out.
  bool in_s8 = false;
};

/// By node; one that never ran is missing. It gives nothing if the device has no s8 unit.
std::optional<std::map<std::string, Eligibility>> find_eligibility(const std::shared_ptr<const Graph>& graph,
                                                                   const Trials& trials,
                                                                   const Progress& progress);

/// Times the model with one product at a time changed. Products that are alike are timed once.
Benefits measure_benefits(const Rewriter& rewriter, const std::map<std::string, Eligibility>& eligibility,
                          const Trials& trials, const Progress& progress);

}  // namespace nnpa::quantizer
