#include "nnpa/runtime/studies/compile_options.hpp"

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/graph/subgraphs.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/session/held_config_file.hpp"

namespace nnpa {

SessionOptions with_compile_options(const SessionOptions& options) {
  if (!can_be_read_again(options.config_file)) return options;
  try {
    SessionOptions completed = options;
    apply_compile_options(completed);
    return completed;
  } catch (const Error&) {
    return options;
  }
}

SessionOptions on_host_alone(const SessionOptions& options) {
  SessionOptions alone = with_compile_options(options);
  alone.quantization = options.quantization;
  alone.placement = Placement::host;
  alone.config_file.clear();
  alone.pins.clear();
  return alone;
}

SessionOptions without_quantization(SessionOptions options, const Graph& graph) {
  options.quantization.reset();
  if (options.config_file.empty()) return options;
  for_each_graph(graph, [&](const Graph& each) {
    for (const Node& node : each.nodes) options.pins[node.name].quantize = false;
  });
  return options;
}

}  // namespace nnpa
