#include "nnpa/runtime/execution/executor.hpp"

#include "nnpa/runtime/execution/probes.hpp"
#include "nnpa/runtime/graph/sequence.hpp"
#include "nnpa/runtime/ops/state.hpp"
#include "nnpa/runtime/plan/specialize.hpp"

namespace nnpa::execution {

using plan::Location;
using plan::Step;
using plan::StepOperand;

Tensor not_computed(TensorType type) {
  return Tensor::deferred(std::move(type), [](Tensor&) { fail("timing mode does not compute this value"); });
}

plan::Scope Executor::run(plan::Region& region, const plan::Scope& scope, const Hooks& hooks) {
  std::vector<Step>& steps = region.schedule.steps;
  const bool needs_memory = !is_timing_only() || std::ranges::any_of(steps, &Step::essential);
  frame_.enter(region, scope,
               arena_.reserve(context_.backend(), region.schedule.arena_bytes,
                              needs_memory ? backend::Backing::memory : backend::Backing::addresses_only),
               attempt_.has_rounded);
  if (!is_timing_only()) frame_.allocate_results();

  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (hooks.progress) hooks.progress(static_cast<double>(i) / static_cast<double>(steps.size()));
    Step& step = steps[i];
    if (is_timing_only()) context_.backend().set_computes_values(step.essential);
    const Node& node = *step.placed->op->origin.node;
    profiler_.switch_to(&node);
    try {
      run_step(step);
    } catch (const Error& error) {
      throw Error(error.kind(), text(plan::describe(node), ": ", error.what()));
    }
    if (hooks.observer && !is_timing_only()) observe(step, hooks);
  }

  plan::Scope results;
  for (std::size_t i = 0; i < region.result_names.size(); ++i) {
    const passes::ValueId value = region.program.results()[i];
    const Location& location = region.schedule.results[i];
    const TensorType type = region.program.type(value);
    attempt_.has_rounded |= frame_.is_rounded(value);
    Tensor result;
    if (region.program.is_state(value)) {
      result = region.program[value].operand.state->grown();
    } else if (!location) {
      result = region.program.elements(value);
    } else if (location.kind == Location::Kind::input) {
      result = frame_.input(location.index).reshaped(type.shape);
      // An input that is yet to be widened then goes straight into the caller's result.
      if (region.barrier == nullptr && !is_timing_only()) result = result.snapshot();
    } else {
      result = !is_timing_only() || region.schedule.essential_results[i] ? frame_.result(location, type)
                                                                         : not_computed(type);
    }
    Tensor& named = results[region.result_names[i]];
    if (region.result_is_item[i]) {
      const Sequence so_far = named ? Sequence::in(named) : Sequence();
      result = so_far.inserted(so_far.size(), result).as_tensor();
    }
    named = std::move(result);
  }
  frame_.release_results();
  return results;
}

void Executor::bind(Step& step) const {
  const bool is_view = step.kind == Step::Kind::host && step.placed->op->is_view();
  const auto bind_all = [&](const std::vector<StepOperand>& operands, std::vector<Tensor>& host,
                            std::vector<isa::TensorView>& tiled) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      // A view reads nothing, and asking for a deferred input's address would compute it.
      if (operands[i].host && !(is_view && operands[i].host.kind == Location::Kind::input))
        host[i].rebind(context_.computes_values() ? frame_.address(operands[i].host) : nullptr);
      if (operands[i].tiled) tiled[i].data = frame_.address(operands[i].tiled);
    }
  };
  bind_all(step.inputs, step.host_inputs, step.tiled_inputs);
  bind_all(step.outputs, step.host_outputs, step.tiled_outputs);
}

void Executor::run_step(Step& step) {
  context_.release_scratch();
  bind(step);
  if (step.chores) do_chores(step);
  if (step.kind == Step::Kind::tile) return tile(step);
  if (step.kind == Step::Kind::untile) return untile(step);
  note_rounding(step);
  if (step.kind == Step::Kind::host) {
    run_on_host(step);
  } else if (attempt_.avoids_device) {
    fallback_.stand_in(step);
  } else if (!run_on_device(step)) {
    fallback_.take_over(step);
  }
  if (context_.overflow().falls_back && context_.computes_values()) fallback_.review(step);
}

// What the user has pinned against advice counts as exact, so that no fallback undoes the pin.
void Executor::note_rounding(const Step& step) {
  const auto is_rounded = [&](const StepOperand& input) { return frame_.is_rounded(input.value); };
  const bool rounded = !step.placed->is_unprotected &&
                       (step.kind == Step::Kind::device || std::ranges::any_of(step.inputs, is_rounded));
  // A state outlives the run, so no fallback can compute it afresh.
  for (const StepOperand& output : step.outputs)
    frame_.set_rounded(output.value, rounded && !frame_.program().is_state(output.value));
}

void Executor::do_chores(const Step& step) {
  for (const plan::Chore& chore : *step.chores) {
    if (!chore.has_operands) {
      for (const sim::HostWork& work : chore.work) context_.run_on_host(chore.activity, chore.name, work);
    } else if (step.kind == Step::Kind::host) {
      profiler_.run_on_host(chore.name, chore.work, frame_.host_accesses(step, /*runs_on_host=*/true));
    } else {
      const auto conversion =
          step.kind == Step::Kind::tile ? lowering::Conversion::tile : lowering::Conversion::untile;
      for (const sim::HostWork& work : chore.work)
        context_.charge(conversion, chore.name, work, step.tiled_inputs[0],
                        frame_.host_address(step.inputs[0]));
    }
  }
}

void Executor::run_on_host(Step& step) {
  const passes::Op& op = *step.placed->op;
  if (!step.chores)
    profiler_.run_on_host(op.node.op, step.placed->host_work,
                          frame_.host_accesses(step, /*runs_on_host=*/true));
  if (const auto& state = frame_.program()[op.outputs[0]].operand.state)
    state->announce_rows(frame_.program().shape(op.input(1)).end()[-2]);
  if (op.is_view() || !context_.computes_values()) return;
  if (std::ranges::all_of(step.host_outputs, [](const Tensor& output) { return output.size() == 0; })) return;
  op.prepared.kernel({step.host_inputs, step.host_outputs, context_.scratch(op.prepared.scratch_bytes)});
}

void Executor::tile(const Step& step) {
  const StepOperand& operand = step.inputs[0];
  const Tensor& source = step.host_inputs[0];
  const isa::TensorView& target = step.tiled_inputs[0];
  if (!step.chores) context_.charge(lowering::Conversion::tile, target, frame_.host_address(operand));
  if (!context_.computes_values()) return;
  const driver::ConversionCounts counts = lowering::write_cells(
      source.data<float>(), operand.tiling, target, context_.cell_format(), context_.overflow().saturation);
  if (frame_.spill(operand.value) != nullptr) return;
  profiler_.current().saturated += counts.saturated;
  if (context_.overflow().falls_back && !fits_cells(source, counts, context_.cell_format()))
    frame_.set_spill(operand.value, {source.clone(), false});
}

void Executor::untile(Step& step) {
  const StepOperand& operand = step.inputs[0];
  Tensor& target = step.host_inputs[0];
  if (!step.chores)
    context_.charge(lowering::Conversion::untile, step.tiled_inputs[0], frame_.host_address(operand));
  if (!context_.computes_values()) return;
  if (const Frame::Spill* spill = frame_.spill(operand.value)) {
    std::copy_n(spill->tensor.bytes(), target.byte_size(), target.bytes());
  } else {
    lowering::read_cells(step.tiled_inputs[0].data, operand.tiling, target.data<float>(),
                         context_.cell_format());
  }
}

bool Executor::run_on_device(Step& step) {
  const lowering::DeviceForm& form = *step.placed->form;
  const auto unfit = [&](const StepOperand& input) {
    const Frame::Spill* spill = input.tiled ? frame_.spill(input.value) : nullptr;
    return spill != nullptr && !spill->fits;
  };
  if (std::ranges::any_of(step.inputs, unfit)) return false;
  if (!form.run) return true;

  lowering::DeviceCall call(context_, step.tiled_inputs, step.tiled_outputs, step.host_inputs,
                            step.host_outputs);
  call.use_strategy(form.strategy);
  try {
    for (std::size_t i = 0; i < form.constant_inputs.size(); ++i) {
      if (form.constant_inputs[i]) step.tiled_inputs[i] = call.weights(form.constant_inputs[i]);
    }
    form.run(call);
  } catch (const lowering::RangeViolation&) {
    return false;
  } catch (const lowering::Rejection& rejection) {
    fail("the device refused an instruction: ", rejection.what());
  }
  // The form has paid for its work on the host's arrays, but does not know their addresses.
  if (const auto arrays = frame_.host_accesses(step, /*runs_on_host=*/false); !arrays.empty())
    context_.backend().run_on_host({}, {}, {}, arrays);
  NodeProfile& profile = profiler_.current();
  profile.saturated += call.saturated();
  if (context_.take_ignored_violations() != 0) ++profile.range_violations;
  (form.uses_s8 ? profile.s8_macs : profile.fp16_macs) += lowering::multiply_adds(step.placed->host_work);
  return true;
}

void Executor::observe(Step& step, const Hooks& hooks) {
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    const StepOperand& operand = step.outputs[i];
    const passes::Value& named = frame_.program()[operand.value];
    if (named.name.empty() || named.uses == 0 || named.operand.state ||
        ++attempt_.seen <= attempt_.seen_before)
      continue;
    const Tensor computed = frame_.read(operand);
    Tensor seen = computed.clone();
    hooks.observer(step.placed->op->origin.node->name, named.name, seen);
    require(seen.type() == computed.type(), "the observer changed the type of '", named.name, "'");
    if (std::equal(seen.bytes(), seen.bytes() + seen.byte_size(), computed.bytes())) continue;
    bool fits = true;
    if (operand.tiled) {
      const auto counts = lowering::write_cells(seen.data<float>(), operand.tiling, step.tiled_outputs[i],
                                                context_.cell_format(), context_.overflow().saturation);
      fits = !context_.overflow().falls_back || fits_cells(seen, counts, context_.cell_format());
    } else if (operand.host.kind == Location::Kind::buffer) {
      step.host_outputs[i].assign(seen);
    }
    // No fallback may compute the value afresh, and so undo the change.
    frame_.set_rounded(operand.value, false);
    if (operand.tiled) frame_.set_spill(operand.value, {seen, fits});
  }
}

}  // namespace nnpa::execution
