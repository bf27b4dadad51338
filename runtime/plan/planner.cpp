#include "nnpa/runtime/plan/planner.hpp"

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/graph/signature.hpp"
#include "nnpa/runtime/plan/host_spaces.hpp"
#include "nnpa/runtime/plan/model_warnings.hpp"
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

bool bring_to_front(Remainder& remainder, const Scope& scope) {
  auto& plans = remainder.plans;
  const auto cached = std::ranges::find_if(plans, [&](const auto& region) { return region->fits(scope); });
  if (cached == plans.end()) return false;
  plans.splice(plans.begin(), plans, cached);
  return true;
}

void add_plan(Remainder& remainder, std::shared_ptr<Region> region) {
  remainder.plans.push_front(std::move(region));
  if (remainder.plans.size() > Planner::kPlansPerPoint) remainder.plans.pop_back();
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
      pins_(options, analysis_),
      stack_(&stack),
      driver_(backend),
      accelerators_(backend.accelerators()),
      cost_model_(&cost_model) {
  require(graph.why_weights_are_absent.empty() || options.mode == Mode::timing, graph.why_weights_are_absent,
          "\n  Only timing mode can do without a model's weights");
  if (stack.is_compiler()) {
    warnings_ = stack.admit(analysis_.nodes, driver_.capabilities(), options_);
    compiled_inputs_ = with_shape_information(graph.inputs, options_.shape_information);
    symbolic_inputs_ = symbolic_inputs(compiled_inputs_);
  } else if (pins_.needs_compiled()) {
    symbolic_inputs_ = symbolic_inputs(with_shape_information(graph.inputs, options_.shape_information));
  }
  std::ranges::move(model_warnings(graph, analysis_), std::back_inserter(warnings_));
  require(!options_.quantization || driver_.capabilities().data_types.contains(isa::DataType::int8),
          "dynamic quantization needs an s8 unit, and the device '", backend.name(), "' has none");
}

std::shared_ptr<Region> Planner::plan(Remainder& remainder, const Scope& scope) {
  if (!bring_to_front(remainder, scope)) {
    const std::shared_ptr<Region> region = make_program(remainder, scope);
    place(*region);
    add_plan(remainder, region);
  }
  return remainder.plans.front();
}

bool Planner::plan_padded(Remainder& root, const Scope& padded, const std::function<Scope()>& shortest) {
  if (bring_to_front(root, padded)) return true;
  Hash shapes;
  for (const auto& input : padded) shapes.add(input.second.shape());
  if (stack_->is_compiler() || shapes.value() == refused_padding_) return false;
  try {
    passes::CachePadding at_longest, at_shortest;
    const std::shared_ptr<Region> region = make_program(root, padded, &at_longest);
    if (at_longest.fingerprint && region->barrier == nullptr && region->rest.next.at_end()) {
      make_program(root, shortest(), &at_shortest);
      if (at_longest.fingerprint == at_shortest.fingerprint) {
        place(*region);
        add_plan(root, region);
        return true;
      }
    }
  } catch (const Error& error) {
    // The padding may reach past the end of a table. If the fault is the model's, it shows again without.
    log::write(log::Level::debug, text("a padded plan failed: ", error.what()));
  }
  log::write(log::Level::info, "the caches cannot be padded, so each length gets a plan of its own");
  refused_padding_ = shapes.value();
  return false;
}

void Planner::bind_states(std::vector<BoundState> states) {
  states_ = std::move(states);
  refused_padding_ = 0;
}

void Planner::trim(Remainder& root) {
  if (plans_made_ < kPlansPerSession) return;
  plans_made_ = 0;
  keep_newest(root);
}

// No pin stops a compiler's rewrites, since its rules apply to what they leave.
void Planner::compile(Region& region, const Stack& compiler, const Remainder& remainder, const Scope& scope) {
  const auto note = [&](const Node& node, const passes::ValueIds& inputs, const passes::ValueIds& outputs) {
    pins_.note_operands(node, inputs, outputs);
    return NodePin();
  };
  specialize(region, remainder, scope, analysis_, note, &symbolic_inputs_);
  run_passes(compiler.rewrites, region);
}

void Planner::specialize_with_pins(Region& region, const Remainder& remainder, const Scope& scope) {
  if (stack_->is_compiler()) {
    compile(region, *stack_, remainder, scope);
    return pins_.pin_compiled(region.program);
  }
  // The region is compiled on the side, only to learn which nodes the compiler's rules mean.
  std::optional<Region> compiled;
  if (pins_.needs_compiled() && stack_->reads_files_of != nullptr) {
    try {
      compile(compiled.emplace(weights_), *stack_->reads_files_of, remainder, scope);
    } catch (const Error&) {
      // If the fault is the model's, it shows again below.
      compiled.reset();
    }
    pins_.match_compiled(compiled ? &compiled->program : nullptr);
  }
  specialize(region, remainder, scope, analysis_,
             [&](const Node& node, const passes::ValueIds& inputs, const passes::ValueIds& outputs) {
               return pins_.of(node, region.program, inputs, outputs);
             });
  if (!compiled) return;
  region.rest.symbolic = std::move(compiled->rest.symbolic);
  if (region.loop_body && compiled->loop_body)
    region.loop_body->symbolic = std::move(compiled->loop_body->symbolic);
}

void Planner::run_passes(const std::vector<passes::Pass>& passes, Region& region,
                         passes::CachePadding* padding) const {
  passes::Program& program = region.program;
  std::vector<passes::Need> needs;
  needs.reserve(region.result_names.size());
  for (const std::string& name : region.result_names) {
    const auto found = analysis_.needs.find(name);
    needs.push_back(found != analysis_.needs.end() ? found->second : passes::Need());
  }
  std::vector<passes::CarriedState> carried;
  for (const BoundState& bound : states_) {
    const auto result = std::ranges::find(region.result_names, bound.output);
    if (region.input(bound.input) != passes::kAbsent && result != region.result_names.end())
      carried.push_back({bound.state, region.input(bound.input),
                         static_cast<std::size_t>(result - region.result_names.begin())});
  }
  if (padding != nullptr) *padding = {region.input(kMaskColumnsName), region.input(kPaddingPenaltyName)};
  const passes::PassOptions options{options_.quantization,
                                    options_.placement,
                                    driver_.capabilities(),
                                    driver_.extensions().cell_format,
                                    needs,
                                    carried,
                                    carried.size() == states_.size() ? padding : nullptr};
  for (const passes::Pass& pass : passes) {
    const std::size_t before = program.schedule().size();
    pass.run(program, options);
    if (log::enabled(log::Level::debug))
      log::write(log::Level::debug,
                 text("pass ", pass.name, ": ", before, " -> ", program.schedule().size(), " operations"));
  }
}

std::shared_ptr<Region> Planner::make_program(const Remainder& remainder, const Scope& scope,
                                              passes::CachePadding* padding) {
  auto region = std::make_shared<Region>(weights_);
  for (const ValueInfo& input : compiled_inputs_) {
    if (const auto given = scope.find(input.name); given != scope.end())
      at_place("with this --shapeInformation", [&] { check_input_shape(input, given->second.shape()); });
  }
  specialize_with_pins(*region, remainder, scope);
  run_passes(stack_->passes, *region, padding);
  return region;
}

void Planner::place(Region& region) {
  ++plans_made_;
  cost_model_->begin_plan(region.program);
  region.placed = stack_->placer(region.program, {options_.placement, stack_->rules, *stack_->host_costs,
                                                  driver_, accelerators_, *cost_model_});

  std::vector<bool> essential;
  essential.reserve(region.result_names.size());
  for (const std::string& name : region.result_names) essential.push_back(analysis_.essential.contains(name));
  region.schedule =
      make_schedule(region.program, region.inputs, region.placed, essential, stack_->overflow.falls_back);
  assign_host_spaces(region);
  if (stack_->assign_chores) stack_->assign_chores(region);
  log_plan(region);
  if (options_.mode != Mode::timing)
    MemoryLimit::check(memory_needed(region), "the plan, with its buffers and weights,");
}

}  // namespace nnpa::plan
