// The loops that the compiler generates for an operation on the CPU, and its conversions of matrices.
#pragma once

#include "nnpa/runtime/lowering/host_costs.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/version.hpp"

namespace nnpa::stacks::onnx_mlir {

class GeneratedCode final : public lowering::HostCosts {
 public:
  explicit GeneratedCode(const Version& version) : version_(&version) {}

  std::vector<sim::HostWork> operation(const lowering::HostOperation& operation) const override;
  sim::HostWork conversion(lowering::Conversion conversion, const isa::TensorView& tiled) const override;

 private:
  const Version* version_;
};

/// As lowering::host_work, with what the choice of a loop owes to symbolic dimensions.
std::vector<sim::HostWork> cpu_work(const lowering::HostCosts& costs, const passes::Program& program,
                                    const passes::Op& op);

/// What a trace calls the operation's work, as in "scalar MaxPool".
std::string work_name(const passes::Op& op, std::span<const sim::HostWork> work);

}  // namespace nnpa::stacks::onnx_mlir
