#include "nnpa/runtime/plan/host_cost.hpp"

namespace nnpa::plan {

using sim::HostKernel;

std::vector<sim::HostWork> host_work(std::span<const ops::Cost> costs, std::span<const ops::Operand> inputs,
                                     std::span<const TensorType> outputs) {
  std::vector<sim::HostWork> work;
  for (const ops::Cost& cost : costs) {
    if (cost.kernel != HostKernel::none && cost.items > 0)
      work.push_back({cost.kernel, static_cast<std::uint64_t>(cost.items)});
  }
  if (work.empty()) return work;

  const auto product = std::ranges::find_if(work, sim::is_matmul, &sim::HostWork::kernel);
  sim::HostWork& main = product != work.end() ? *product : work.front();
  std::uint64_t written = 0;
  for (const TensorType& output : outputs) written += output.byte_size();
  main.bytes = written;
  // A slice or a look-up reads only what it picks.
  const bool picks = main.kernel == HostKernel::copy || main.kernel == HostKernel::gather;
  for (const ops::Operand& input : inputs) {
    const std::uint64_t read =
        picks ? std::min<std::uint64_t>(input.type.byte_size(), written) : input.type.byte_size();
    main.bytes += read;
    if (input.is_constant && sim::is_matmul(main.kernel)) main.weight_bytes += read;
  }
  return work;
}

std::vector<sim::HostWork> host_work(const passes::Program& program, const passes::Op& op) {
  if (op.is_view()) return {};
  std::vector<ops::Operand> inputs;
  for (const passes::ValueId input : op.inputs) {
    if (input != passes::kAbsent) inputs.push_back(program[input].operand);
  }
  return host_work(op.prepared.cost, inputs, op.prepared.outputs);
}

std::uint64_t multiply_adds(std::span<const sim::HostWork> work) {
  std::uint64_t count = 0;
  for (const sim::HostWork& part : work) count += sim::is_matmul(part.kernel) ? part.items : 0;
  return count;
}

}  // namespace nnpa::plan
