// What an operation asks of a host core.
#pragma once

#include <span>
#include <vector>

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::plan {

/// The operator's costs, with the memory traffic of its operands.
std::vector<sim::HostWork> host_work(std::span<const ops::Cost> costs, std::span<const ops::Operand> inputs,
                                     std::span<const TensorType> outputs);
std::vector<sim::HostWork> host_work(const passes::Program& program, const passes::Op& op);

std::uint64_t multiply_adds(std::span<const sim::HostWork> work);

}  // namespace nnpa::plan
