// Runs host kernels outside a plan: for constants, and for nodes that fall back.
#pragma once

#include <vector>

#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::passes {

/// Computes a node's outputs into new tensors.
std::vector<Tensor> run_once(const ops::Prepared& prepared, const std::vector<Tensor>& inputs);

/// The same outputs as deferred tensors, identified by how they are derived.
std::vector<Tensor> defer(const Node& node, const ops::Prepared& prepared, const std::vector<Tensor>& inputs);

/// One operator of the newest opset on the host, at once.
Tensor evaluate(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes = {});

}  // namespace nnpa::passes
