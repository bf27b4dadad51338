// The options of a load, a trace, a prompt and a latency goal, which several commands take.
#pragma once

#include "nnpa/runtime/cli/shared_options.hpp"
#include "nnpa/runtime/studies/capacity.hpp"
#include "nnpa/runtime/studies/generate.hpp"
#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa::cli {

/// Each is zero if it was not given.
struct LoadArguments {
  int cores = 0, requests = 0;
  double arrival_rate = 0;

  void declare(OptionList& options, const std::string& more_about_requests = "");
  std::optional<Load> get(std::uint64_t seed) const;
};

struct TraceArguments {
  std::vector<std::string> paths;
  traces::TraceOptions options;

  void declare(OptionList& list);
  /// Claims and opens. It gives null if no trace was asked for.
  std::unique_ptr<traces::Sink> open(OutputPaths& taken, Mode mode) const;
};

void declare_counters(OptionList& options, bool& shows_counters);

/// --prompt-ids, --prompt-tokens and --new-tokens.
void declare_prompt(OptionList& options, DecodingOptions& decoding);

/// --p99 and --batch-timeout.
void declare_goal(OptionList& options, CapacityOptions& capacity);

/// As "1,2,4". Spaces and brackets may be there too, as where a list was printed by Python.
std::vector<std::int64_t> parse_integers(std::string_view word, std::int64_t least,
                                         std::int64_t most = INT64_MAX);

/// A line that names the files, or nothing.
std::string view_written(std::vector<std::string> paths);

}  // namespace nnpa::cli
