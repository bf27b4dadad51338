// Fuzzes the ONNX reader, and checks that a graph it accepts is what Graph promises.
#include <cstdlib>
#include <set>

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/onnx/reader.hpp"
#include "target.hpp"

namespace {

using Names = std::set<std::string>;

void expect(bool holds) {
  if (!holds) std::abort();
}

void check_graph(const nnpa::Graph& graph, Names visible, Names& values, Names& nodes) {
  const auto define = [&](const std::string& name) {
    expect(values.insert(name).second);
    visible.insert(name);
  };
  for (const auto& [name, tensor] : graph.initializers) {
    define(name);
    tensor.bytes();
  }
  for (const nnpa::ValueInfo& input : graph.inputs) {
    expect(input.has_default == graph.initializers.contains(input.name));
    if (!input.has_default) define(input.name);
  }
  for (const nnpa::Node& node : graph.nodes) {
    expect(!node.name.empty() && nodes.insert(node.name).second);
    for (const std::string& input : node.inputs) expect(input.empty() || visible.contains(input));
    for (const auto& entry : node.attributes.entries()) {
      if (const auto* body = std::get_if<std::shared_ptr<const nnpa::Graph>>(&entry.second))
        check_graph(**body, visible, values, nodes);
    }
    for (const std::string& output : node.outputs) {
      if (!output.empty()) define(output);
    }
  }
  for (const nnpa::ValueInfo& output : graph.outputs) expect(visible.contains(output.name));
}

template <typename Read>
bool is_accepted(Read read) {
  try {
    read();
    return true;
  } catch (const nnpa::Error&) {
    return false;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const nnpa::MemoryLimit limit(16 << 20);
  const auto file = std::make_shared<nnpa::InputFile>("input", std::string(data, data + size));
  is_accepted([&] {
    Names values, nodes;
    check_graph(*nnpa::onnx::read_model(file, nnpa::onnx::ExternalData::refused), {}, values, nodes);
  });
  is_accepted([&] { nnpa::onnx::read_tensor(file, nnpa::onnx::ExternalData::refused); });
  is_accepted([&] { nnpa::onnx::read_maps(file); });
  return 0;
}
