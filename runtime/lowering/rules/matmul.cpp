// 16-bit matmuls of any rank.
#include "nnpa/runtime/lowering/rules/rules.hpp"
#include "nnpa/runtime/ops/quantized/packed_codes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

// An operand's shape with a vector made a matrix, as numpy does.
Shape matrix_shape(const Lowering& node, std::size_t input) {
  const Shape& shape = node.shape(input);
  if (shape.size() >= 2) return shape;
  return input == 0 ? Shape{1, shape[0]} : Shape{shape[0], 1};
}

Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

struct MatrixOperand {
  Tiling tiling;
  /// The device transposes it.
  bool transposed = false;
};

// Tiles an operand as a stack over `batch`. The device transposes it only where that saves a conversion.
MatrixOperand stacked_operand(const Lowering& node, std::size_t input, const Shape& batch) {
  const Shape stored = matrix_shape(node, input);
  Shape full = batch;
  full.insert(full.end(), stored.end() - 2, stored.end());
  const Shape own(stored.end() - std::min(stored.size(), full.size()), stored.end());
  Tiling tiling = restride(tile_matrices(full), full, broadcast_strides(own, full)).value();
  if (node.attributes().flag(input == 0 ? "transpose_a" : "transpose_b")) std::swap(tiling.e2, tiling.e1);

  Tiling flipped = tiling;
  std::swap(flipped.e2, flipped.e1);
  const std::optional<Tiling>& produced = node.producer_tiling(input);
  const bool flips =
      node.has_format_1() && produced && same_cells(*produced, flipped) && !same_cells(*produced, tiling);
  return {flips ? flipped : tiling, flips};
}

// Constant weights whose inner dimension is over the limit are tiled in stretches of it, which then need no
// copy. This gives nothing for any other B.
std::vector<WeightsHandle> stretches_of(Lowering& node, const Tiling& b) {
  const std::uint32_t limit = std::min(node.limits().e2, node.limits().e1);
  if (!node.is_constant(1) || b.dims().e4 != 1 || b.e2.extent <= limit) return {};
  need_descriptor(b);
  const std::int64_t stretch = even_step(b.e2.extent, limit, isa::kStickCells);
  const bool stored_transposed = node.attributes().flag("transpose_b");
  const std::int64_t axis = node.shape(1).size() == 1 || stored_transposed ? -1 : -2;
  std::vector<WeightsHandle> stretches;
  for (std::int64_t first = 0; first < b.e2.extent; first += stretch) {
    const std::int64_t length = std::min<std::int64_t>(stretch, b.e2.extent - first);
    const ValueId part = node.program().slice(node.op().input(1), axis, first, first + length);
    const Tiling tiling = stored_transposed ? tile_axes({b.e1.extent, length}, kNoAxis, 1, 0)
                                            : tile_matrices({length, b.e1.extent});
    stretches.push_back(node.weights(part, tiling));
  }
  return stretches;
}

DeviceForm lower_matmul(Lowering& node) {
  const Shape batch_a = batch_of(matrix_shape(node, 0));
  const Shape batch_b = batch_of(matrix_shape(node, 1));
  const Shape batch = broadcast_shapes(batch_a, batch_b);
  const bool one_b = element_count(batch_b) == 1;
  const bool one_a = element_count(batch_a) == 1 &&
                     node.driver().capabilities().functions.contains(isa::Function::matmul_bcast1);

  MatrixOperand a = stacked_operand(node, 0, one_a ? Shape{} : batch);
  const MatrixOperand b = stacked_operand(node, 1, one_b ? Shape{} : batch);
  const Run depth = b.transposed ? b.tiling.e1 : b.tiling.e2;
  const std::int64_t columns = (b.transposed ? b.tiling.e2 : b.tiling.e1).extent;
  Tiling output =
      tile_matrices({element_count(batch), (a.transposed ? a.tiling.e1 : a.tiling.e2).extent, columns});
  // Attention's scores are so much larger than its queries that converting the queries again is cheap, if the
  // softmax then finds whole rows within the device's limits.
  constexpr std::int64_t kMuchWider = 32;
  const bool widens = columns >= kMuchWider * depth.extent;
  const std::int64_t length = widens ? columns : depth.extent;
  const std::optional<Tiling>& produced = node.producer_tiling(0);
  if (one_b && !a.transposed && !node.attributes().flag("transpose_a")) {
    // Every row meets the same matrix, so the rows may lie in any order.
    a.tiling = node.rows(0, length);
    output = with_row_length(a.tiling, columns);
  } else if (!a.transposed && (widens || !produced || !same_cells(*produced, a.tiling))) {
    a.tiling = cut_rows(a.tiling, node.max_rows(length));
    output = cut_rows(output, node.max_rows(length));
  }

  DeviceForm form{.inputs = {a.tiling, b.tiling}, .outputs = {output}};
  const std::uint32_t stack = b.tiling.dims().e4;
  WeightsHandle zeros;
  if (node.has(2)) {
    const bool per_column = element_count(node.shape(2)) > 1;
    form.inputs.emplace_back(Tiling{.stack = {{stack, 0}}, .e1 = {columns, per_column ? 1 : 0}});
  } else {
    zeros = node.filled(0, {stack, 1, 1, output.dims().e1});
  }

  const std::vector<WeightsHandle> stretches = stretches_of(node, b.tiling);
  if (!stretches.empty()) form.inputs[1].reset();
  const std::optional<passes::Bounds> bounds = passes::fused_bounds(node.op());
  need(!bounds || bounds->low == 0, "the device clips only from zero");
  const std::uint16_t ceiling = bounds ? node.ceiling(bounds->high) : 0;
  form.run = [=, whole_b = b.tiling.view(), transpose_a = a.transposed,
              transpose_b = b.transposed](DeviceCall& call) {
    const TensorView product = bounds ? call.scratch(call.out().dims) : call.out();
    std::vector<TensorView> tiled_stretches;
    tiled_stretches.reserve(stretches.size());
    for (const WeightsHandle& stretch : stretches) tiled_stretches.push_back(call.weights(stretch));
    call.matmul(
        {call.in(0), stretches.empty() ? call.in(1) : whole_b, zeros ? call.weights(zeros) : call.in(2),
         product, isa::MatmulOp::add, transpose_a, transpose_b},
        driver::matmul_instruction, tiled_stretches);
    if (bounds) call.map(isa::Function::relu, {product}, call.out(), {.clip = ceiling});
  };
  return form;
}

// The device has no format for blocks of codes, so it gets the weights in 16 bits.
DeviceForm lower_block_matmul(Lowering& node) {
  constexpr std::size_t kCodes = 1, kBias = 2, kScales = 3, kZeros = 4;
  need(node.is_constant(kCodes) && node.is_constant(kScales), "its weights are not constant");
  Program& program = node.program();
  const Op& op = node.op();
  const ValueId codes = ops::unpack_codes(program, op.input(kCodes), ops::CodePacking::of(op.attributes()));
  const ValueId zeros = node.has(kZeros) ? program.cast(op.input(kZeros), program.dtype(codes)) : kAbsent;
  const ValueId weights = program.op("DequantizeLinear", {codes, op.input(kScales), zeros},
                                     {{"block_size", op.attributes().integer("block_size")}});
  Op dense = op;
  dense.node.op = "FusedMatMul";
  dense.node.attributes.set("transpose_b", std::int64_t{1});
  dense.inputs = {op.input(0), weights, op.input(kBias)};

  DeviceForm form = node.lower_instead(dense);
  form.run = [run = form.run, tiled = form.constant_inputs[kCodes]](DeviceCall& call) {
    const std::array inputs{call.in(0), tiled ? call.weights(tiled) : TensorView{}, call.in(kBias)};
    call.run_with_inputs(inputs, run);
  };
  form.inputs[kCodes].reset();
  form.constant_inputs.clear();
  return form;
}

}  // namespace

void add_matmul_rules(Rules& rules) {
  rules.insert({{"FusedMatMul", {lower_matmul}}, {"BlockMatMul", {lower_block_matmul}}});
}

}  // namespace nnpa::lowering
