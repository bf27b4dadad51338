// Runs host kernels outside a plan: for constants, and for nodes that fall back.
#pragma once

#include <vector>

#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::passes {

/// Computes a node's outputs into new tensors.
std::vector<Tensor> run_once(const ops::Prepared& prepared, const std::vector<Tensor>& inputs);

/// The same outputs as deferred tensors, identified by how they are derived, and by `owner`.
std::vector<Tensor> defer(const Node& node, const ops::Prepared& prepared, const std::vector<Tensor>& inputs,
                          std::string_view owner);

/// Describes tensors whose elements are all known as the operands of a node.
std::vector<ops::Operand> as_operands(const std::vector<Tensor>& inputs);

/// Runs an operator whose output shapes depend on its data.
ops::Evaluated evaluate_node(const Node& node, std::span<const ops::Operand> operands);

/// One operator of the newest opset on the host, at once.
Tensor evaluate(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes = {});

}  // namespace nnpa::passes
