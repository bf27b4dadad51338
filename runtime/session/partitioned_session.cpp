#include "nnpa/runtime/session/partitioned_session.hpp"

#include "nnpa/runtime/execution/boundary.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/graph/stopwatch.hpp"
#include "nnpa/runtime/session/simulation.hpp"

namespace nnpa {
namespace {

// Nothing is known of an operator that we lack, so it needs nothing and passes no need on.
void collect_known_nodes(const Graph& graph, std::vector<const Node*>& nodes) {
  for (const Node& node : graph.nodes) {
    if (plan::is_if(node) || plan::is_loop(node) || ops::Registry::instance().find(node) != nullptr)
      nodes.push_back(&node);
    for (const Graph* subgraph : plan::subgraphs_of(node)) collect_known_nodes(*subgraph, nodes);
  }
}

plan::NeedsByName needs_in(const Graph& graph) {
  std::vector<const Node*> nodes;
  collect_known_nodes(graph, nodes);
  return plan::find_needs(nodes);
}

}  // namespace

struct PartitionedSession::State {
  struct Partition {
    Model model;
    execution::Engine* engine;
  };

  State(std::string model_name, SessionOptions options)
      : name(std::move(model_name)), simulation(std::move(options), name) {}

  std::string name;
  Simulation simulation;
  /// What any node of the graph needs, so that a partition protects the answers of those after it.
  plan::NeedsByName needs;
  /// The main graph's. --shapeInformation counts these inputs, and not a partition's.
  std::vector<ValueInfo> inputs, outputs;
  std::vector<Partition> partitions;

  // These describe the latest run.
  std::uint64_t seed = 0;
  Stopwatch stopwatch;
  std::map<std::string, TensorType> output_types;
  std::optional<double> wall_seconds;
};

PartitionedSession::PartitionedSession(std::string name, SessionOptions options) {
  require(options.mode != Mode::timing,
          "timing mode computes no values, and the runtime that asks for them needs them");
  translating_errors([&] { state_ = std::make_unique<State>(std::move(name), std::move(options)); });
}

PartitionedSession::~PartitionedSession() = default;

void PartitionedSession::set_graph(const Graph& graph, bool is_main) {
  state_->needs = needs_in(graph);
  state_->inputs.clear();
  if (!is_main) return;
  state_->inputs = with_shape_information(graph.inputs, state_->simulation.options().shape_information);
  state_->outputs = graph.outputs;
}

std::size_t PartitionedSession::add(Graph partition) {
  for (ValueInfo& input : partition.inputs) {
    const auto declared = std::ranges::find(state_->inputs, input.name, &ValueInfo::name);
    if (declared != state_->inputs.end()) {
      input.shape = declared->shape;
    } else if (state_->simulation.options().stack == StackKind::nnpa_sim) {
      // Files often give wrong shapes for the values between their nodes, and only a compiler needs them.
      input.shape.reset();
    }
  }
  plan::NeedsByName later_needs;
  for (const ValueInfo& output : partition.outputs) {
    if (const auto need = state_->needs.find(output.name); need != state_->needs.end())
      later_needs.insert(*need);
  }
  const Model model(std::make_shared<const Graph>(std::move(partition)), state_->name);
  translating_errors([&] {
    execution::Engine& engine = state_->simulation.add_engine(model, "");
    engine.planner().add_needs(later_needs);
    state_->partitions.push_back({model, &engine});
  });
  return state_->partitions.size() - 1;
}

void PartitionedSession::begin_run(std::uint64_t seed) {
  state_->seed = seed;
  state_->stopwatch = {};
  state_->output_types.clear();
  state_->wall_seconds.reset();
  translating_errors([&] { state_->simulation.begin({}, /*continues=*/false); });
}

std::vector<Tensor> PartitionedSession::run(std::size_t partition, const Inputs& inputs) {
  const State::Partition& part = state_->partitions.at(partition);
  std::vector<Tensor> results;
  state_->simulation.execute([&] {
    results = part.engine->run(execution::convert_inputs(part.model.graph(), inputs), {}, state_->seed);
  });
  for (std::size_t i = 0; i < results.size(); ++i)
    state_->output_types[part.model.outputs()[i].name] = results[i].type();
  return results;
}

void PartitionedSession::end_run(traces::Sink* trace) {
  state_->simulation.execute([&] { state_->simulation.end({.trace = trace}, /*continues=*/false); });
  state_->wall_seconds = state_->stopwatch.seconds();
}

Report::Simulated PartitionedSession::elapsed() const { return state_->simulation.elapsed(); }

Report PartitionedSession::report() const {
  require(state_->wall_seconds.has_value(), "there is no report until a run has succeeded");
  Report report = state_->simulation.report();
  for (const ValueInfo& output : state_->outputs) {
    if (const auto type = state_->output_types.find(output.name); type != state_->output_types.end())
      report.outputs.emplace_back(*type);
  }
  report.wall.run_s = {*state_->wall_seconds};
  return report;
}

}  // namespace nnpa
