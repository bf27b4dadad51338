#include "nnpa/runtime/plan/planner.hpp"

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/graph/signature.hpp"
#include "nnpa/runtime/plan/host_spaces.hpp"
#include "nnpa/runtime/plan/specialize.hpp"
#include "nnpa/traces/log/log.hpp"

namespace nnpa::plan {
namespace {

void keep_newest(Remainder& remainder) {
  for (std::vector<Remainder*> pending{&remainder}; !pending.empty();) {
    auto& plans = pending.back()->plans;
    pending.pop_back();
    if (plans.empty()) continue;
    plans.resize(1);
    pending.push_back(&plans.front()->rest);
    if (plans.front()->loop_body) pending.push_back(plans.front()->loop_body.get());
  }
}

// The arena, and each constant once in the form that its readers take.
std::uint64_t memory_needed(const Region& region) {
  std::map<const void*, std::uint64_t> tiled;
  std::map<passes::ValueId, std::uint64_t> plain;
  for (const PlacedOp& placed : region.placed) {
    if (placed.form) {
      for (const lowering::WeightsHandle& weights : placed.form->weights)
        tiled[weights.get()] = weights->spec().bytes();
      continue;
    }
    for (const passes::ValueId input : placed.op->inputs) {
      if (region.program.is_constant(input)) plain[input] = region.program.type(input).byte_size();
    }
  }
  std::uint64_t bytes = region.schedule.arena_bytes;
  for (const auto& weights : tiled) bytes += weights.second;
  for (const auto& weights : plain) bytes += weights.second;
  return bytes;
}

void log_plan(const Region& region) {
  if (!log::enabled(log::Level::info)) return;
  std::size_t on_device = 0;
  for (const PlacedOp& placed : region.placed) {
    on_device += placed.form ? 1 : 0;
    if (!log::enabled(log::Level::debug)) continue;
    log::write(log::Level::debug,
               text("placement: ", placed.op->node.op, " for ", describe(*placed.op->origin.node),
                    placed.form ? " on the device: " : " on the host: ", placed.reason));
  }
  log::write(log::Level::info, text("planned ", region.nodes.size(), " nodes as ", region.placed.size(),
                                    " operations, ", on_device, " of them on the device, in ",
                                    region.schedule.arena_bytes, " bytes of buffers"));
}

}  // namespace

Planner::Planner(const Graph& graph, const SessionOptions& options, const Stack& stack,
                 backend::Backend& backend, CostModel& cost_model)
    : options_(options),
      analysis_(graph),
      stack_(&stack),
      driver_(backend),
      accelerators_(backend.accelerators()),
      cost_model_(&cost_model) {
  if (!options_.config_file.empty()) node_config_ = NodeConfig::load(options_.config_file);
  if (!stack.is_compiler()) warnings_ = node_config_.unmatched_names(analysis_.nodes);
  if (!options_.quantization) options_.quantization = node_config_.quantization();
  if (stack.is_compiler()) {
    warnings_ = stack.admit(analysis_.nodes, driver_.capabilities(), options_);
    compiled_inputs_ = with_shape_information(graph.inputs, options_.shape_information);
    symbolic_inputs_ = symbolic_inputs(compiled_inputs_);
  }
  require(!options_.quantization || driver_.capabilities().data_types.contains(isa::DataType::int8),
          "dynamic quantization needs an s8 unit, and the device '", backend.name(), "' has none");
  for (const auto& pin : options_.pins) {
    require(std::ranges::count(analysis_.nodes, pin.first, &Node::name) != 0, "the pinned node '", pin.first,
            "' is not in the model");
  }
}

std::shared_ptr<Region> Planner::plan(Remainder& remainder, const Scope& scope) {
  auto& plans = remainder.plans;
  const auto cached = std::ranges::find_if(plans, [&](const auto& region) { return region->fits(scope); });
  if (cached != plans.end()) {
    plans.splice(plans.begin(), plans, cached);
  } else {
    plans.push_front(make_plan(remainder, scope));
    if (plans.size() > kPlansPerPoint) plans.pop_back();
  }
  return plans.front();
}

void Planner::trim(Remainder& root) {
  if (plans_made_ < kPlansPerSession) return;
  plans_made_ = 0;
  keep_newest(root);
}

NodePin Planner::with_given_pin(const Node& node, NodePin pin) const {
  if (const auto given = options_.pins.find(node.name); given != options_.pins.end()) {
    if (given->second.on_device) pin.on_device = given->second.on_device;
    if (given->second.quantize) pin.quantize = given->second.quantize;
  }
  return pin;
}

// No pin stops a compiler's rewrites. One on a node that was merged into another holds for the result.
void Planner::pin_compiled_nodes(passes::Program& program) const {
  std::map<const Node*, std::vector<const Node*>> merged;
  for (const auto& [node, target] : program.fused_into()) merged[target].push_back(node);
  for (passes::Op* op : program.schedule()) {
    const passes::CompiledNode& compiled = *op->origin.compiled;
    const Node node{.name = compiled.name, .op = compiled.type};
    NodePin pin = node_config_.match(node, compiled.inputs, compiled.outputs);
    for (const Node* member : merged[op->origin.node]) pin = with_given_pin(*member, pin);
    op->origin.pin = with_given_pin(*op->origin.node, pin);
  }
}

void Planner::run_passes(const std::vector<passes::Pass>& passes, passes::Program& program) const {
  const passes::PassOptions options{options_.quantization, options_.placement, driver_.capabilities()};
  for (const passes::Pass& pass : passes) {
    const std::size_t before = program.schedule().size();
    pass.run(program, options);
    if (log::enabled(log::Level::debug))
      log::write(log::Level::debug,
                 text("pass ", pass.name, ": ", before, " -> ", program.schedule().size(), " operations"));
  }
}

std::shared_ptr<Region> Planner::make_plan(const Remainder& remainder, const Scope& scope) {
  ++plans_made_;
  auto region = std::make_shared<Region>(weights_);
  for (const ValueInfo& input : compiled_inputs_) {
    if (const auto given = scope.find(input.name); given != scope.end())
      at_place("with this --shapeInformation", [&] { check_input_shape(input, given->second.shape()); });
  }
  const bool compiles = stack_->is_compiler();
  const auto find_pin = [&](const Node& node, std::span<const TensorType> inputs,
                            std::span<const TensorType> outputs) {
    return compiles ? NodePin{} : with_given_pin(node, node_config_.match(node, inputs, outputs));
  };
  specialize(*region, remainder, scope, analysis_, find_pin, compiles ? &symbolic_inputs_ : nullptr);
  run_passes(stack_->rewrites, region->program);
  if (compiles) pin_compiled_nodes(region->program);
  run_passes(stack_->passes, region->program);
  cost_model_->begin_plan(region->program);
  region->placed = stack_->placer(region->program, {options_.placement, stack_->rules, *stack_->host_costs,
                                                    driver_, accelerators_, *cost_model_});

  std::vector<bool> essential;
  essential.reserve(region->result_names.size());
  for (const std::string& name : region->result_names)
    essential.push_back(analysis_.essential.contains(name));
  region->schedule = make_schedule(region->program, region->inputs, region->placed, essential);
  assign_host_spaces(*region);
  if (stack_->assign_chores) stack_->assign_chores(*region);
  log_plan(*region);
  if (options_.mode != Mode::timing)
    MemoryLimit::check(memory_needed(*region), "the plan, with its buffers and weights,");
  return region;
}

}  // namespace nnpa::plan
