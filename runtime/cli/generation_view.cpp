#include "nnpa/runtime/cli/generation_view.hpp"

#include <numeric>

#include "nnpa/runtime/cli/report_view.hpp"
#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

using traces::format_time;

struct Part {
  std::string name;
  /// In the prompt, and in all the steps together.
  double prompt_s = 0, whole_s = 0;
};

std::vector<Part> costliest_operators(const Generation& generation, std::size_t count) {
  std::map<std::string, Part> by_operator;
  for (const NodeReport& node : generation.prompt.nodes) by_operator[node.op].prompt_s += node.seconds;
  for (const NodeReport& node : generation.whole.nodes) by_operator[node.op].whole_s += node.seconds;
  std::vector<Part> parts;
  for (const auto& [op, part] : by_operator) {
    if (part.whole_s > 0) parts.push_back({op, part.prompt_s, part.whole_s});
  }
  std::ranges::stable_sort(parts, std::greater(), &Part::whole_s);
  parts.resize(std::min(parts.size(), count));
  return parts;
}

std::string view_parts(const Generation& generation, const std::string& heading,
                       const std::vector<Part>& parts) {
  if (parts.empty()) return "";
  const auto steps = static_cast<double>(generation.token_s.size());
  const double later_s = generation.whole.simulated.total_s - generation.first_token_s;
  Table table("<>>>>");
  table.add({"", "prompt", "", steps > 0 ? "each token" : "", ""});
  for (const Part& part : parts) {
    const double in_later_s = std::max(part.whole_s - part.prompt_s, 0.0);
    table.add({part.name, format_time(part.prompt_s), format_share(part.prompt_s, generation.first_token_s),
               steps > 0 ? format_time(in_later_s / steps) : "",
               steps > 0 ? format_share(in_later_s, later_s) : ""});
  }
  return text("\n", heading, "\n", table.render());
}

std::string view_rates(const Generation& generation) {
  const auto prompt_tokens = static_cast<double>(generation.prompt_tokens * generation.batch);
  std::string lines =
      text("\nTime to first token: ", format_time(generation.first_token_s), ", which is ",
           format_number(prompt_tokens / generation.first_token_s), " prompt tokens a second\n");
  if (generation.token_s.empty()) return lines;
  const auto [least, most] = std::ranges::minmax(generation.token_s);
  return text(lines, "Tokens a second: ", format_number(generation.tokens_per_s),
              generation.batch > 1 ? text(" over ", generation.batch, " sequences") : "", ", with steps of ",
              format_time(least), format_time(least) == format_time(most) ? "" : " to " + format_time(most),
              "\n");
}

}  // namespace

std::string view_generation(const Generation& generation, std::size_t operators) {
  std::vector<std::string> ids;
  ids.reserve(generation.tokens.size());
  for (const std::int64_t token : generation.tokens) ids.push_back(text(token));
  std::string tokens =
      text("\n", count_of(generation.token_s.size() + 1, "new token"), " after a prompt of ",
           generation.prompt_tokens, ": ",
           generation.whole.mode == Mode::timing ? "not computed in timing mode" : joined(ids, ","), "\n");
  const Report::Simulated &prompt = generation.prompt.simulated, &whole = generation.whole.simulated;
  if (generation.whole.mode == Mode::functional) return tokens;
  const std::string caveat =
      whole.device_s == 0 ? "" : view_extrapolation(generation.whole.extrapolated_share);
  return text(tokens, view_rates(generation),
              view_parts(generation, "Where the simulated time goes",
                         {{"accelerator", prompt.device_s, whole.device_s},
                          {"layout conversion", prompt.layout_s, whole.layout_s},
                          {"host", prompt.host_s, whole.host_s}}),
              caveat,
              view_parts(generation, "Costliest operators", costliest_operators(generation, operators)));
}

std::string view_real_time(const Generation& generation) {
  const Report::Wall& wall = generation.whole.wall;
  const double later_s = std::accumulate(wall.run_s.begin() + 1, wall.run_s.end(), 0.0);
  return text(
      "\nReal time: ", format_time(wall.load_s), " to load, ", format_time(wall.run_s[0]), " for the prompt",
      wall.run_s.size() > 1 ? text(", ", format_time(later_s / static_cast<double>(wall.run_s.size() - 1)),
                                   " a token, planning included")
                            : "",
      "\n");
}

}  // namespace nnpa::cli
