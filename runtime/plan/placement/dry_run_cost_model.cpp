#include "nnpa/runtime/plan/placement/dry_run_cost_model.hpp"

namespace nnpa::plan {

DryRunCostModel::DryRunCostModel(backend::Backend& backend, const lowering::HostCosts& host_costs)
    : context_(backend, host_costs) {
  require(!backend.computes_values(), "dry runs need a backend that computes no values");
}

Picoseconds DryRunCostModel::host_time(const sim::HostWork& work) {
  // A reset clears all of a backend's counters, which costs more than this estimate. So the clock runs on
  // from one estimate to the next, and is reset only to keep it far from overflowing.
  constexpr Picoseconds kResetAfter = 1'000'000'000'000;
  backend::Backend& backend = context_.backend();
  if (const Picoseconds now = backend.elapsed().total(); now < 0 || now > kResetAfter) backend.reset_clock();
  const Picoseconds start = backend.elapsed().total();
  backend.run_on_host(traces::HostActivity::compute, "estimate", work);
  return backend.elapsed().total() - start;
}

DeviceEstimate DryRunCostModel::device_time(const passes::Program& program, const passes::Op& op,
                                            const lowering::DeviceForm& form,
                                            lowering::MatmulStrategy strategy) {
  context_.release_scratch();
  const auto operand = [&](const lowering::Tiling& tiling) {
    return tiling.view(context_.scratch(tiling.view().bytes()));
  };
  std::vector<isa::TensorView> inputs(op.inputs.size()), outputs(op.outputs.size());
  std::vector<Tensor> host_inputs(op.inputs.size()), host_outputs(op.outputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (op.inputs[i] != passes::kAbsent) host_inputs[i] = Tensor::borrow(program.type(op.inputs[i]), nullptr);
    if (form.inputs[i])
      inputs[i] = form.constant_inputs[i] ? *form.constant_inputs[i]->view(context_.backend())
                                          : operand(*form.inputs[i]);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    host_outputs[i] = Tensor::borrow(program.type(op.outputs[i]), nullptr);
    if (form.outputs[i]) outputs[i] = operand(*form.outputs[i]);
  }
  context_.backend().reset_clock();
  lowering::DeviceCall call(context_, inputs, outputs, host_inputs, host_outputs);
  call.use_strategy(strategy);
  form.run(call);
  return {context_.backend().elapsed().total(), call.could_join_stack()};
}

}  // namespace nnpa::plan
