#include "nnpa/runtime/plan/placement/dry_run_cost_model.hpp"

#include <set>

namespace nnpa::plan {
namespace {

/// Stands for all that a form's instructions depend on. The numbers in weights are no part of that.
Hash describe_form(const passes::Program& program, const passes::Op& op, const lowering::DeviceForm& form) {
  constexpr std::int64_t kMostParameters = 2 * kMaxRank;
  Hash hash;
  hash.add(op.node.op).add(op.node.opset).add(op.attributes().identity()).add(form.note);
  for (const passes::ValueIds* values : {&op.inputs, &op.outputs}) {
    for (const passes::ValueId value : *values) {
      hash.add(value == passes::kAbsent ? 0 : 1);
      if (value == passes::kAbsent) continue;
      const TensorType& type = program[value].operand.type;
      hash.add(static_cast<std::uint64_t>(type.dtype)).add(type.shape).add(program[value].uses);
      if (program.is_constant(value))
        hash.add(type.size() <= kMostParameters ? program.elements(value).identity() : 1);
    }
  }
  for (const auto* tilings : {&form.inputs, &form.outputs}) {
    for (const std::optional<lowering::Tiling>& tiling : *tilings) hash.add(tiling ? tiling->identity() : 0);
  }
  for (const lowering::WeightsHandle& weights : form.weights)
    hash.add(&weights->spec().dims, sizeof(isa::Dims)).add(weights->spec().bytes());
  return hash;
}

}  // namespace

DryRunCostModel::DryRunCostModel(backend::Backend& backend, const lowering::HostCosts& host_costs)
    : context_(backend, host_costs),
      own_weights_space_(backend.new_space()),
      other_weights_space_(backend.new_space()) {
  require(!backend.computes_values(), "dry runs need a backend that computes no values");
}

void DryRunCostModel::begin_plan(const passes::Program& program) {
  constexpr std::size_t kMostKnown = 1 << 16;
  if (known_.size() > kMostKnown) known_.clear();
  estimated_ = 0;
  host_weight_bytes_ = device_weight_bytes_ = 0;
  std::set<passes::ValueId> seen;
  for (const passes::Op* op : program.schedule()) {
    if (std::ranges::none_of(op->prepared.cost, sim::is_matmul, &ops::Cost::kernel)) continue;
    for (const passes::ValueId input : op->inputs) {
      if (!program.is_constant(input) || !seen.insert(input).second) continue;
      const TensorType type = program.type(input);
      host_weight_bytes_ += type.byte_size();
      device_weight_bytes_ += is_float(type.dtype) ? type.size() * sizeof(std::uint16_t) : type.byte_size();
    }
  }
}

void DryRunCostModel::touch(const sim::Access& access) { context_.run_on_host({}, {}, {}, {access}); }

void DryRunCostModel::read_other_weights(std::uint64_t all_bytes, std::uint64_t own_bytes) {
  touch(sim::reading({other_weights_space_, 0}, all_bytes - std::min(all_bytes, own_bytes)));
}

Picoseconds DryRunCostModel::counted(Picoseconds estimate) {
  constexpr Picoseconds kMost = INT64_MAX / 4;
  estimated_ += estimate;
  if (estimated_ > kMost) {
    estimated_ = 0;
    fail(
        "the simulated time would overflow: the model's nodes are estimated at more than 26 days on the "
        "device '",
        context_.backend().name(), "'; check the speeds among its settings");
  }
  return estimate;
}

Picoseconds DryRunCostModel::host_time(const sim::HostWork& work) {
  // A reset clears all of a backend's counters, which costs more than this estimate. So the clock runs on
  // from one estimate to the next, and is reset only to keep it far from overflowing.
  constexpr Picoseconds kResetAfter = 1'000'000'000'000;
  backend::Backend& backend = context_.backend();
  if (backend.elapsed().total() > kResetAfter) backend.reset_clock();
  const sim::Access weights = sim::reading({own_weights_space_, 0}, work.weight_bytes);
  if (weights.bytes != 0) {
    backend.empty_cache();
    touch(weights);
    read_other_weights(host_weight_bytes_, weights.bytes);
  }
  const Picoseconds start = backend.elapsed().total();
  context_.run_on_host(traces::HostActivity::compute, "host work", work, {weights});
  return counted(backend.elapsed().total() - start);
}

DeviceEstimate DryRunCostModel::device_time(const passes::Program& program, const passes::Op& op,
                                            const lowering::DeviceForm& form,
                                            lowering::MatmulStrategy strategy) {
  const std::uint64_t key = describe_form(program, op, form)
                                .add(strategy.accelerators)
                                .add(strategy.joins_stack ? 1 : 0)
                                .add(device_weight_bytes_)
                                .value();
  auto known = known_.find(key);
  if (known == known_.end()) known = known_.emplace(key, dry_run(program, op, form, strategy)).first;
  return {counted(known->second.time), known->second.could_join_stack};
}

DeviceEstimate DryRunCostModel::dry_run(const passes::Program& program, const passes::Op& op,
                                        const lowering::DeviceForm& form, lowering::MatmulStrategy strategy) {
  context_.release_scratch();
  const auto operand = [&](const lowering::Tiling& tiling) {
    return tiling.view(context_.scratch(tiling.view().bytes()));
  };
  std::vector<isa::TensorView> inputs(op.inputs.size()), outputs(op.outputs.size());
  std::vector<Tensor> host_inputs(op.inputs.size()), host_outputs(op.outputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op.inputs[i] != passes::kAbsent) host_inputs[i] = Tensor::borrow(program.type(op.inputs[i]), nullptr);
    if (form.inputs[i])
      inputs[i] = form.constant_inputs[i] ? form.constant_inputs[i]->on(context_.backend(), {}).view
                                          : operand(*form.inputs[i]);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    host_outputs[i] = Tensor::borrow(program.type(op.outputs[i]), nullptr);
    if (form.outputs[i]) outputs[i] = operand(*form.outputs[i]);
  }

  context_.backend().empty_cache();
  std::uint64_t own_bytes = 0;
  for (const lowering::WeightsHandle& weights : form.weights) {
    touch(sim::reading(weights->on(context_.backend(), {}).view));
    own_bytes += weights->spec().bytes();
  }
  read_other_weights(device_weight_bytes_, own_bytes);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (form.inputs[i] && !form.constant_inputs[i]) touch(sim::reading(inputs[i]));
  }

  context_.backend().reset_clock();
  lowering::DeviceCall call(context_, inputs, outputs, host_inputs, host_outputs);
  call.use_strategy(strategy);
  call.set_is_estimate();
  form.run(call);
  return {context_.backend().elapsed().total(), call.could_join_stack()};
}

}  // namespace nnpa::plan
