// The options of the ONNX Runtime provider, which arrive as text.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/options.hpp"
#include "nnpa/traces/events.hpp"

namespace nnpa::provider {

inline constexpr const char* kName = "NnpaSimExecutionProvider";

struct ProviderOptions {
  SessionOptions session;
  /// The files that each run writes.
  std::vector<std::string> traces;
  traces::Detail trace_detail = traces::Detail::micro_ops;
  std::string report;
  /// Of options that have no effect.
  std::vector<std::string> warnings;
};

/// The keys are the keywords of the Python session, and those of its `run`. ONNX Runtime's Python module
/// passes each value through `str`, so a list, a dictionary, `True` and `None` may be spelled as Python does.
/// What is not given stays as it is in `defaults`. Fails with the key that is at fault.
ProviderOptions parse_provider_options(const std::map<std::string, std::string>& entries,
                                       SessionOptions defaults = {});

}  // namespace nnpa::provider
