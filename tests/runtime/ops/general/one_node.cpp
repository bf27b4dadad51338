#include "one_node.hpp"

#include <numeric>

namespace nnpa::one_node {

std::vector<Tensor> run_all(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes,
                            std::size_t outputs, int opset) {
  auto graph = std::make_shared<Graph>();
  Node node{.name = "node", .op = std::string(op), .opset = opset, .attributes = std::move(attributes)};
  if (const std::size_t colons = op.find("::"); colons != std::string_view::npos) {
    node.domain = op.substr(0, colons);
    node.op = op.substr(colons + 2);
  }
  Inputs feeds;
  for (const Tensor& input : inputs) {
    const std::string& name = node.inputs.emplace_back(input ? text("x", feeds.size()) : "");
    if (!input) continue;
    graph->inputs.push_back({.name = name, .dtype = input.dtype()});
    feeds[name] = input;
  }
  for (std::size_t i = 0; i < outputs; ++i)
    graph->outputs.push_back({.name = node.outputs.emplace_back(text("y", i))});
  graph->nodes.push_back(std::move(node));

  std::vector<Tensor> results;
  for (const Output& output : Session(Model(graph, "one node"), {.placement = Placement::host}).run(feeds))
    results.push_back(output.tensor);
  return results;
}

Tensor run(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes, int opset) {
  return run_all(op, inputs, std::move(attributes), 1, opset)[0];
}

std::string refusal(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes,
                    std::size_t outputs) {
  try {
    run_all(op, inputs, std::move(attributes), outputs);
    return "";
  } catch (const Error& error) {
    return text(error.kind() == ErrorKind::invalid ? "invalid: " : "unsupported: ", error.what());
  }
}

testing::Matcher<std::string> is_invalid(const std::string& cause) {
  return testing::AllOf(testing::StartsWith("invalid: "), testing::HasSubstr(cause));
}

testing::Matcher<std::string> is_unsupported(const std::string& cause) {
  return testing::AllOf(testing::StartsWith("unsupported: "), testing::HasSubstr(cause));
}

Tensor counting(Shape shape) {
  Tensor tensor({DType::float32, std::move(shape)});
  std::iota(tensor.data<float>(), tensor.data<float>() + tensor.size(), 0.0F);
  return tensor;
}

}  // namespace nnpa::one_node
