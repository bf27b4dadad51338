#include "nnpa/runtime/execution/executor.hpp"

#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/plan/specialize.hpp"
#include "nnpa/traces/log/log.hpp"

namespace nnpa::execution {

using plan::Location;
using plan::Step;
using plan::StepOperand;

Tensor not_computed(TensorType type) {
  return Tensor::deferred(std::move(type), [](Tensor&) { fail("timing mode does not compute this value"); });
}

plan::Scope Executor::run(plan::Region& region, const plan::Scope& scope, const Hooks& hooks) {
  std::vector<Step>& steps = region.schedule.steps;
  region_ = &region;
  const bool needs_memory = !is_timing_only() || std::ranges::any_of(steps, &Step::essential);
  base_ = arena_.reserve(context_.backend(), region.schedule.arena_bytes,
                         needs_memory ? backend::Backing::memory : backend::Backing::addresses_only);
  inputs_.clear();
  for (const auto& input : scope) inputs_.push_back(&input.second);
  spills_.clear();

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
    const auto computes = [&](const Step& step) {
      return step.essential && std::ranges::count(step.outputs, value, &StepOperand::value) != 0;
    };
    Tensor& result = results[region.result_names[i]];
    if (!location) {
      result = region.program.elements(value);
    } else if (location.kind == Location::Kind::input) {
      result = inputs_[location.index]->reshaped(type.shape);
    } else {
      result = !is_timing_only() || std::ranges::any_of(steps, computes)
                   ? Tensor::borrow(type, address(location)).clone()
                   : not_computed(type);
    }
  }
  return results;
}

std::byte* Executor::address(const Location& location) const {
  if (location.kind == Location::Kind::buffer)
    return base_ + region_->schedule.buffers[location.index].offset;
  // Kernels do not write to their inputs.
  return const_cast<std::byte*>(inputs_[location.index]->bytes());
}

std::optional<sim::Address> Executor::host_address(const StepOperand& operand) const {
  if (operand.host_space) return sim::Address{*operand.host_space, 0};
  if (operand.host) return sim::Address::of(address(operand.host));
  return std::nullopt;
}

std::span<sim::Access> Executor::host_accesses(const Step& step, bool runs_on_host) {
  accesses_.clear();
  const auto add = [&](const std::vector<StepOperand>& operands, const std::vector<Tensor>& tensors,
                       bool is_write) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!runs_on_host && (operands[i].tiled || !operands[i].host)) continue;
      if (const auto place = host_address(operands[i]))
        accesses_.push_back({*place, tensors[i].byte_size(), is_write});
    }
  };
  add(step.inputs, step.host_inputs, false);
  add(step.outputs, step.host_outputs, true);
  return accesses_;
}

void Executor::bind(Step& step) const {
  const auto bind_all = [&](const std::vector<StepOperand>& operands, std::vector<Tensor>& host,
                            std::vector<isa::TensorView>& tiled) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].host) host[i].rebind(context_.computes_values() ? address(operands[i].host) : nullptr);
      if (operands[i].tiled) tiled[i].data = address(operands[i].tiled);
    }
  };
  bind_all(step.inputs, step.host_inputs, step.tiled_inputs);
  bind_all(step.outputs, step.host_outputs, step.tiled_outputs);
}

void Executor::run_step(Step& step) {
  context_.release_scratch();
  bind(step);
  if (step.chores) do_chores(step);
  switch (step.kind) {
    case Step::Kind::host: return run_on_host(step);
    case Step::Kind::device: return run_on_device(step);
    case Step::Kind::tile: return tile(step);
    case Step::Kind::untile: return untile(step);
  }
}

void Executor::do_chores(const Step& step) {
  for (const plan::Chore& chore : *step.chores) {
    if (!chore.has_operands) {
      for (const sim::HostWork& work : chore.work) context_.run_on_host(chore.activity, chore.name, work);
    } else if (step.kind == Step::Kind::host) {
      profiler_.run_on_host(chore.name, chore.work, host_accesses(step, /*runs_on_host=*/true));
    } else {
      const auto conversion =
          step.kind == Step::Kind::tile ? lowering::Conversion::tile : lowering::Conversion::untile;
      for (const sim::HostWork& work : chore.work)
        context_.charge(conversion, chore.name, work, step.tiled_inputs[0], host_address(step.inputs[0]));
    }
  }
}

void Executor::run_on_host(Step& step) {
  const passes::Op& op = *step.placed->op;
  if (!step.chores)
    profiler_.run_on_host(op.node.op, step.placed->host_work, host_accesses(step, /*runs_on_host=*/true));
  if (op.is_view() || !context_.computes_values()) return;
  if (std::ranges::all_of(step.host_outputs, [](const Tensor& output) { return output.size() == 0; })) return;
  op.prepared.kernel({step.host_inputs, step.host_outputs, context_.scratch(op.prepared.scratch_bytes)});
}

void Executor::tile(const Step& step) {
  const StepOperand& operand = step.inputs[0];
  const Tensor& source = step.host_inputs[0];
  const isa::TensorView& target = step.tiled_inputs[0];
  if (!step.chores) context_.charge(lowering::Conversion::tile, target, host_address(operand));
  if (!context_.computes_values()) return;
  const driver::ConversionCounts counts = lowering::write_cells(
      source.data<float>(), operand.tiling, target, context_.cell_format(), context_.overflow().saturation);
  if (counts.non_finite != 0 && context_.overflow().falls_back) {
    spills_[operand.value] = {source.clone(), false};
  } else if (!spills_.contains(operand.value)) {
    profiler_.current().saturated += counts.saturated;
  }
}

void Executor::untile(Step& step) {
  const StepOperand& operand = step.inputs[0];
  Tensor& target = step.host_inputs[0];
  if (!step.chores)
    context_.charge(lowering::Conversion::untile, step.tiled_inputs[0], host_address(operand));
  if (!context_.computes_values()) return;
  lowering::read_cells(step.tiled_inputs[0].data, operand.tiling, target.data<float>(),
                       context_.cell_format());
  if (const auto spill = spills_.find(operand.value); spill != spills_.end()) {
    std::copy_n(spill->second.tensor.bytes(), target.byte_size(), target.bytes());
  }
}

void Executor::run_on_device(Step& step) {
  const lowering::DeviceForm& form = *step.placed->form;
  const auto unfit = [&](const StepOperand& input) {
    const auto spill = input.tiled ? spills_.find(input.value) : spills_.end();
    return spill != spills_.end() && !spill->second.fits;
  };
  if (std::ranges::any_of(step.inputs, unfit)) return fall_back(step);
  if (!form.run) return;

  lowering::DeviceCall call(context_, step.tiled_inputs, step.tiled_outputs, step.host_inputs,
                            step.host_outputs);
  call.use_strategy(form.strategy);
  try {
    for (std::size_t i = 0; i < form.constant_inputs.size(); ++i) {
      if (form.constant_inputs[i]) step.tiled_inputs[i] = call.weights(form.constant_inputs[i]);
    }
    form.run(call);
  } catch (const lowering::RangeViolation&) {
    return fall_back(step);
  } catch (const lowering::Rejection& rejection) {
    fail("the device refused an instruction: ", rejection.what());
  }
  // The form has paid for its work on the host's arrays, but does not know their addresses.
  if (const auto arrays = host_accesses(step, /*runs_on_host=*/false); !arrays.empty())
    context_.backend().run_on_host({}, {}, {}, arrays);
  NodeProfile& profile = profiler_.current();
  profile.saturated += call.saturated();
  if (context_.take_ignored_violations() != 0) ++profile.range_violations;
  (form.uses_s8 ? profile.s8_macs : profile.fp16_macs) += lowering::multiply_adds(step.placed->host_work);
}

Tensor Executor::host_value(const StepOperand& operand, const Tensor& argument, bool charge) {
  if (operand.host || !operand.tiled) return argument;
  if (const auto spill = spills_.find(operand.value); spill != spills_.end()) return spill->second.tensor;
  Tensor value(argument.type());
  if (charge) {
    context_.untile(address(operand.tiled), operand.tiling, value.data<float>());
  } else {
    lowering::read_cells(address(operand.tiled), operand.tiling, value.data<float>(), context_.cell_format());
  }
  return value;
}

// The host computes the node. Its results go back to the device if they fit, and otherwise take the nodes
// that read them to the host too.
void Executor::fall_back(Step& step) {
  const passes::Op& op = *step.placed->op;
  if (step.placed->form->run) {
    ++profiler_.current().range_violations;
    profiler_.current().fell_back = true;
    context_.take_ignored_violations();
    if (log::enabled(log::Level::info))
      log::write(log::Level::info, text(plan::describe(*op.origin.node),
                                        " falls back to the host: its numbers do not fit the device"));
  }
  std::vector<Tensor> inputs;
  inputs.reserve(step.inputs.size());
  for (std::size_t i = 0; i < step.inputs.size(); ++i)
    inputs.push_back(host_value(step.inputs[i], step.host_inputs[i], true));
  profiler_.run_on_host(op.node.op, step.placed->host_work, host_accesses(step, /*runs_on_host=*/true));
  const std::vector<Tensor> outputs = passes::run_once(op.prepared, inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const StepOperand& operand = step.outputs[i];
    if (operand.tiled) {
      const driver::ConversionCounts counts =
          context_.tile(outputs[i].data<float>(), operand.tiling, address(operand.tiled));
      spills_[operand.value] = {op.is_view() ? outputs[i].clone() : outputs[i],
                                counts.saturated + counts.non_finite == 0};
    } else {
      std::copy_n(outputs[i].bytes(), outputs[i].byte_size(), step.host_outputs[i].bytes());
    }
  }
}

void Executor::observe(Step& step, const Hooks& hooks) {
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    const StepOperand& operand = step.outputs[i];
    const passes::Value& named = region_->program[operand.value];
    if (named.name.empty() || named.uses == 0) continue;
    const Tensor computed = host_value(operand, step.host_outputs[i], false);
    Tensor seen = computed.clone();
    hooks.observer(step.placed->op->origin.node->name, named.name, seen);
    require(seen.type() == computed.type(), "the observer changed the type of '", named.name, "'");
    if (std::equal(seen.bytes(), seen.bytes() + seen.byte_size(), computed.bytes())) continue;
    if (operand.tiled) {
      const auto counts = lowering::write_cells(seen.data<float>(), operand.tiling, step.tiled_outputs[i],
                                                context_.cell_format(), context_.overflow().saturation);
      spills_[operand.value] = {seen,
                                counts.saturated + counts.non_finite == 0 || !context_.overflow().falls_back};
    } else if (operand.host.kind == Location::Kind::buffer) {
      std::copy_n(seen.bytes(), seen.byte_size(), step.host_outputs[i].bytes());
    }
  }
}

}  // namespace nnpa::execution
