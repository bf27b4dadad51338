#include "nnpa/runtime/plan/planner.hpp"

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/plan/specialize.hpp"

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
      for (const WeightsHandle& weights : placed.form->weights)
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

}  // namespace

Planner::Planner(const Graph& graph, const SessionOptions& options, const sim::Config& config)
    : options_(options), survey_(graph), pricer_(config, sim::Mode::timing) {
  if (!options_.config_file.empty()) node_config_ = NodeConfig::load(options_.config_file);
  warnings_ = node_config_.unmatched_names(survey_.nodes);
  if (!options_.quantization) options_.quantization = node_config_.quantization();
  require(!options_.quantization || pricer_.driver().capabilities().data_types.contains(isa::DataType::int8),
          "dynamic quantization needs an s8 unit, and the device '", config.name(), "' has none");
  for (const auto& pin : options_.pins) {
    require(std::ranges::count(survey_.nodes, pin.first, &Node::name) != 0, "the pinned node '", pin.first,
            "' is not in the model");
  }
  // The same for every placement, so that a node's cost does not depend on where the others run.
  weight_footprint_ = survey_.weight_bytes(options_.quantization ? 1 : 2);
  pricer_.simulator().set_weight_footprint(weight_footprint_);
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

std::shared_ptr<Region> Planner::make_plan(const Remainder& remainder, const Scope& scope) {
  ++plans_made_;
  auto region = std::make_shared<Region>(weights_);
  specialize(*region, remainder, scope, survey_,
             [&](const Node& node, std::span<const TensorType> inputs, std::span<const TensorType> outputs) {
               NodePin pin = node_config_.match(node, inputs, outputs);
               if (const auto given = options_.pins.find(node.name); given != options_.pins.end()) {
                 if (given->second.on_device) pin.on_device = given->second.on_device;
                 if (given->second.quantize) pin.quantize = given->second.quantize;
               }
               return pin;
             });
  passes::optimize(region->program, {.quantization = options_.quantization});
  region->placed = place(region->program, pricer_, options_.placement);

  std::vector<bool> essential;
  essential.reserve(region->result_names.size());
  for (const std::string& name : region->result_names) essential.push_back(survey_.essential.contains(name));
  region->schedule = make_schedule(region->program, region->inputs, region->placed, essential);
  if (options_.mode != Mode::timing)
    MemoryLimit::check(memory_needed(*region), "the plan, with its buffers and weights,");
  return region;
}

}  // namespace nnpa::plan
