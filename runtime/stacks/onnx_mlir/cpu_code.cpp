#include "nnpa/runtime/stacks/onnx_mlir/cpu_code.hpp"

#include "nnpa/runtime/ops/quantized/quantized_product.hpp"
#include "nnpa/runtime/passes/symbols/rules.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/rewrites.hpp"
#include "nnpa/runtime/stacks/stacks.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

using lowering::HostOperation;
using sim::HostKernel;

// With a broadcast, the vector loop runs over the innermost axes along which each operand either varies or
// does not, and they must hold whole vectors.
bool is_vectorised(const HostOperation& operation) {
  constexpr std::int64_t kLanes = 4;
  const TensorType& output = operation.outputs[0];
  std::int64_t run = 1;
  std::vector<bool> innermost;
  for (std::int64_t from_end = 1; from_end <= output.rank(); ++from_end) {
    if (output.dim(-from_end) == 1) continue;
    std::vector<bool> varies;
    for (const ops::Operand& input : operation.inputs)
      varies.push_back(from_end <= input.type.rank() && input.type.dim(-from_end) != 1);
    if (innermost.empty()) innermost = varies;
    if (varies != innermost) return run % kLanes == 0;
    run *= output.dim(-from_end);
  }
  return true;
}

// Its fast code takes a matrix by a matrix or a stack, and two stacks that are provably alike.
bool has_fast_matmul(const Program& program, const Op& op) {
  const ValueId a = op.input(0), b = op.input(op.is("QuantizedMatMul") ? ops::kOperandB : 1);
  const Shape &left = program.shape(a), &right = program.shape(b);
  if (const std::size_t rank = std::min(left.size(), right.size()); rank <= 2) return rank == 2;
  const passes::SymbolicShape& dims = program.symbols()->shape(a);
  return left.size() == right.size() && std::equal(left.begin(), left.end() - 2, right.begin()) &&
         std::equal(dims.begin(), dims.end() - 2, program.symbols()->shape(b).begin());
}

HostKernel generated_kernel(const HostOperation& operation, HostKernel ours, const Version& version) {
  const std::string& op = operation.node.op;
  if (sim::is_matmul(ours) && (op.ends_with("Conv") || op == "ConvTranspose")) return HostKernel::scalar_conv;
  if (op == "MaxPool" || op == "AveragePool")
    return ours == HostKernel::reduce ? HostKernel::scalar_pool : ours;
  if (ours == HostKernel::erf && version.has_polynomial_erf) return HostKernel::tanh;
  if (ours == HostKernel::arithmetic && passes::is_elementwise(op) && !is_vectorised(operation))
    return HostKernel::scalar_loop;
  return ours;
}

}  // namespace

std::vector<sim::HostWork> GeneratedCode::operation(const HostOperation& operation) const {
  // The loops are inline, so the parts of a Concat or a Split cost one call between them.
  std::vector<ops::Cost> costs;
  for (const ops::Cost& cost : operation.costs) {
    const HostKernel kernel = generated_kernel(operation, cost.kernel, *version_);
    if (costs.empty() || costs.back().kernel != kernel) costs.push_back({kernel});
    costs.back().items += cost.items;
  }
  if (operation.node.attributes.flag(kInverseRoot)) {
    const std::int64_t size = operation.outputs[0].size();
    costs = {{HostKernel::sqrt, size}, {HostKernel::divide, size}};
  }
  // Its loops pass over each operand once, as ours do, so the memory traffic is the same.
  return nnpa_sim().host_costs->operation({operation.node, costs, operation.inputs, operation.outputs});
}

// zDNN converts whole sticks, and the compiler's own code only the cells that are in use.
sim::HostWork GeneratedCode::conversion(lowering::Conversion conversion, const isa::TensorView& tiled) const {
  sim::HostWork work = nnpa_sim().host_costs->conversion(conversion, tiled);
  const bool tiles = conversion == lowering::Conversion::tile;
  if (version_->generates_conversions) {
    work.kernel = tiles ? HostKernel::inline_tile : HostKernel::inline_untile;
    work.items = tiled.dims.elements();
  } else {
    work.kernel = tiles ? HostKernel::zdnn_tile : HostKernel::zdnn_untile;
  }
  return work;
}

std::vector<sim::HostWork> cpu_work(const lowering::HostCosts& costs, const Program& program, const Op& op) {
  std::vector<sim::HostWork> work = lowering::host_work(costs, program, op);
  if (!op.node.op.ends_with("MatMul") || has_fast_matmul(program, op)) return work;
  for (sim::HostWork& part : work) {
    if (sim::is_matmul(part.kernel)) part.kernel = HostKernel::scalar_matmul;
  }
  return work;
}

std::string work_name(const Op& op, std::span<const sim::HostWork> work) {
  if (op.attributes().flag(kUnfoldsImage)) return "im2col";
  if (op.attributes().flag(kInverseRoot)) return "Sqrt and Reciprocal";
  std::string name = op.is("FusedMatMul") ? "MatMul" : op.node.op;
  switch (work.empty() ? HostKernel::none : work[0].kernel) {
    case HostKernel::scalar_conv:
      return op.attributes().integer("group", 1) > 1 ? "depthwise or grouped Conv loops" : "Conv loops";
    case HostKernel::scalar_pool:
    case HostKernel::scalar_matmul:
    case HostKernel::scalar_loop: return "scalar " + name;
    default: return name;
  }
}

}  // namespace nnpa::stacks::onnx_mlir
