// What a software stack's own code asks of a host core.
#pragma once

#include <span>
#include <vector>

#include "nnpa/firmware/isa/tensor.hpp"
#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::lowering {

enum class Conversion : std::uint8_t { tile, untile };

/// An operator with concrete shapes, and the arithmetic that it says it does.
struct HostOperation {
  const Node& node;
  std::span<const ops::Cost> costs;
  std::span<const ops::Operand> inputs;
  std::span<const TensorType> outputs;
};

/// It gives amounts of work, which the backend turns into time. The planner and the executor both ask, so the
/// same question must always get the same answer.
class HostCosts {
 public:
  virtual ~HostCosts() = default;

  /// The items of the matmul kernels among the result are reported as the operation's multiply-adds.
  virtual std::vector<sim::HostWork> operation(const HostOperation& operation) const = 0;
  /// The work of converting between a host array and `tiled`, whose address means nothing.
  virtual sim::HostWork conversion(Conversion conversion, const isa::TensorView& tiled) const = 0;
};

/// The work of running `op` on the host. A view has none.
std::vector<sim::HostWork> host_work(const HostCosts& costs, const passes::Program& program,
                                     const passes::Op& op);

std::uint64_t multiply_adds(std::span<const sim::HostWork> work);

}  // namespace nnpa::lowering
