// Element-wise functions of one float input.
#pragma once

#include "nnpa/runtime/ops/elementwise/broadcast.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"
#include "nnpa/sim/kernels/vector_math.hpp"

namespace nnpa::ops {

template <kernels::Unary kOp>
void unary_fp32(const ElementRun& run) {
  kernels::unary(kOp, run.in<float>(0), run.out<float>(), run.count);
}

/// Applies `Function` to fp32 or fp64. `fp32`, if given, is a quicker way to the same values.
template <typename Function>
Prepared map_floats(const NodeView& node, const std::vector<HostKernel>& work, RunFunction fp32 = nullptr,
                    float alpha = 0, float beta = 0) {
  const RunFunction plain = dispatch_float(
      node.dtype(0), []<typename T>(T) -> RunFunction { return map_one<T, T, Function, false>; });
  const bool quick = fp32 != nullptr && node.dtype(0) == DType::float32;
  return map_elements(node, node.dtype(0), {quick ? fp32 : plain, false, alpha, beta}, work);
}

}  // namespace nnpa::ops
