#include "nnpa/runtime/cli/study_options.hpp"

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {

void LoadArguments::declare(OptionList& options, const std::string& more_about_requests) {
  options.heading("Shared use");
  options.add("--cores", "N", "simulated cores that share the accelerator (default 1)", cores, 1, INT32_MAX);
  options.add("--requests", "N",
              text("requests that they serve (default ", Load::kRequestsForEachCore, " for each core",
                   more_about_requests, ")"),
              requests, 1, INT32_MAX);
  options.add("--arrival-rate", "R",
              "requests a second, at random times from --seed (default: as fast as they are served)",
              [this](const std::string& word) { arrival_rate = parse_real(word, 1e-3, 1e12); });
}

std::optional<Load> LoadArguments::get(std::uint64_t seed) const {
  if (cores == 0 && requests == 0 && arrival_rate == 0) return std::nullopt;
  const int count = std::max(cores, 1);
  return Load{count, requests > 0 ? requests : Load::kRequestsForEachCore * count, arrival_rate, seed};
}

void TraceArguments::declare(OptionList& list) {
  list.heading("Traces");
  list.add("--trace", "FILE", ".vcd for GTKWave, or .json for Perfetto; may be repeated", paths);
  list.add("--trace-detail", "LEVEL", "nodes, instructions or micro-ops (default)",
           [this](const std::string& word) { options.detail = traces::parse_detail(word); });
  list.add("--trace-from", "TIME", "start at a simulated time, as in 200us",
           [this](const std::string& word) { options.from = traces::parse_time(word); });
  list.add("--trace-to", "TIME", "stop at a simulated time",
           [this](const std::string& word) { options.to = traces::parse_time(word); });
  list.add("--trace-first-node", "NAME", "start at a node", options.first_node);
  list.add("--trace-last-node", "NAME", "stop after a node", options.last_node);
}

std::unique_ptr<traces::Sink> TraceArguments::open(OutputPaths& taken, Mode mode) const {
  require(paths.empty() || mode != Mode::functional, "--trace: functional mode simulates no time");
  for (const std::string& path : paths) taken.claim(path);
  return traces::open_traces(paths, options);
}

void declare_counters(OptionList& options, bool& shows_counters) {
  options.flag("--counters", "show the accelerator's counters, and those that Linux's perf would give",
               shows_counters);
}

void declare_prompt(OptionList& options, DecodingOptions& decoding) {
  options.add("--prompt-ids", "A,B,C", "the prompt, as the ids of its tokens",
              [&decoding](const std::string& word) { decoding.prompt_ids = parse_integers(word, 0); });
  options.add("--prompt-tokens", "N", "or the length of a prompt that is made up from --seed",
              [&decoding](const std::string& word) { decoding.prompt_tokens = parse_integer(word, 1); });
  options.add("--new-tokens", "N", text("how many tokens to generate (default ", decoding.new_tokens, ")"),
              [&decoding](const std::string& word) { decoding.new_tokens = parse_integer(word, 1); });
}

void declare_goal(OptionList& options, CapacityOptions& capacity) {
  options.add("--p99", "TIME", "the latency that 99% of requests must meet, as in 2ms",
              [&capacity](const std::string& word) {
                capacity.p99_s = traces::to_seconds(traces::parse_time(word));
                require(capacity.p99_s > 0, "the goal must be above 0");
              });
  options.add("--batch-timeout", "TIME",
              "how long a request may wait for its batch to fill (default: a quarter of --p99)",
              [&capacity](const std::string& word) {
                capacity.timeout_s = traces::to_seconds(traces::parse_time(word));
              });
}

std::vector<std::int64_t> parse_integers(std::string_view word, std::int64_t least, std::int64_t most) {
  std::vector<std::int64_t> numbers;
  for (const std::string& item : split_list(word, "[], \t\r\n")) {
    if (!item.empty()) numbers.push_back(parse_integer(item, least, most));
  }
  require(!numbers.empty(), "the list is empty");
  return numbers;
}

std::string view_written(std::vector<std::string> paths) {
  std::erase_if(paths, [](const std::string& path) { return path.empty() || path == "-"; });
  return paths.empty() ? "" : text("Wrote ", traces::printable(joined(paths)), "\n");
}

}  // namespace nnpa::cli
