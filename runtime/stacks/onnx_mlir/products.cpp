// What the compiler folds into matrix products before it places anything.
#include <ranges>

#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/rewrites.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

const Op* lone_product(const Program& program, ValueId value) {
  const Op* op = program.fusable(value, "MatMul");
  return op != nullptr ? op : program.fusable(value, "FusedMatMul");
}

ValueIds make_gemm(Program& program, const Op& op) {
  if (!op.is("Add")) return {};
  for (const auto& [value, addend] : passes::both_orders(op)) {
    const Op* product = lone_product(program, value);
    if (product == nullptr || program.shape(product->input(0)).size() != 2 ||
        program.shape(product->input(1)).size() != 2) {
      continue;
    }
    if (product->input(2) == kAbsent && program.dtype(addend) == DType::float32 &&
        program.shape(addend).size() < 2 && program.type(addend).size() == 1) {
      program.attribute_to(*product);
      return add_as_bias(program, *product, passes::as_vector(program, addend, program.shape(value).back()));
    }
    if (ValueIds fused = add_as_bias(program, *product, addend); !fused.empty()) return fused;
  }
  return {};
}

// Multiplies or divides a value by a scalar, by doing so to the constants of the layer that made it.
class ScaleFolder {
 public:
  ScaleFolder(Program& program, const Op& scaling, ValueId factor)
      : program_(program), scaling_(scaling), factor_(factor) {}

  // A product by constant weights, with or without a constant bias. The result is kAbsent if `value` is none.
  ValueId into_layer(ValueId value) {
    const Op* add = program_.fusable(value, "Add");
    const std::size_t bias = add != nullptr && is_fixed(add->input(0)) ? 0 : 1;
    const Op* product = lone_product(program_, add != nullptr ? add->input(1 - bias) : value);
    if (product == nullptr || !is_fixed(product->input(1)) || !is_fixed(product->input(2)) ||
        (add != nullptr && !is_fixed(add->input(bias)))) {
      return kAbsent;
    }
    const ValueId result =
        again(*product, {product->input(0), scaled(product->input(1)), scaled(product->input(2))});
    return add != nullptr ? again(*add, {result, scaled(add->input(bias))}) : result;
  }

  // The same, through the reshapes and transposes that split a layer's result into heads.
  ValueId into_heads(ValueId value) {
    std::vector<const Op*> movers;
    while (!program_.is_constant(value) && program_[value].uses == 1) {
      const Op* op = program_[value].producer;
      if (op == nullptr || !(op->is_view() || op->is("Transpose"))) break;
      movers.push_back(op);
      value = op->input(0);
    }
    // Only a layer that has a bias is looked for.
    if (program_.producer(value, "MatMul") != nullptr) return kAbsent;
    value = into_layer(value);
    for (const Op* op : std::views::reverse(movers)) {
      if (value == kAbsent) break;
      program_.attribute_to(*op);
      value = op->is_view() ? reshape_like(program_, value, op->outputs[0]) : again(*op, {value});
    }
    return value;
  }

  ValueId again(const Op& op, const ValueIds& inputs) {
    program_.attribute_to(op);
    const ValueId result = program_.repeat(op, inputs)[0];
    program_.symbols()->set(result, (*program_.symbols())[op.outputs[0]]);
    return result;
  }

 private:
  bool is_fixed(ValueId value) const { return value == kAbsent || program_.symbols()->is_constant(value); }
  ValueId scaled(ValueId constant) {
    return constant == kAbsent ? kAbsent
                               : program_.op(scaling_.node.op, {constant, program_.reshape(factor_, {})});
  }

  Program& program_;
  const Op& scaling_;
  ValueId factor_;
};

// The scale of attention's scores goes into the weights of the queries, or else of the keys.
ValueIds fold_scale(Program& program, const Op& op, const Version& version) {
  if (!(op.is("Mul") || op.is("Div")) || program.dtype(op.outputs[0]) != DType::float32) return {};
  const std::size_t factor = op.is("Mul") && program.is_constant(op.input(0)) ? 0 : 1;
  const Op* product = program.fusable(op.input(1 - factor), "MatMul");
  if (product == nullptr || !program.symbols()->is_constant(op.input(factor)) ||
      program.type(op.input(factor)).size() != 1 ||
      program.shape(op.outputs[0]) != program.shape(product->outputs[0])) {
    return {};
  }
  ScaleFolder folder(program, op, op.input(factor));
  if (const ValueId layer = version.has_later_rewrites ? folder.into_layer(product->outputs[0]) : kAbsent;
      layer != kAbsent) {
    return {layer};
  }
  for (const std::size_t side : {0, 1}) {
    ValueIds inputs = product->inputs;
    inputs[side] = folder.into_heads(inputs[side]);
    if (inputs[side] != kAbsent) return {folder.again(*product, inputs)};
  }
  return {};
}

}  // namespace

ValueIds add_as_bias(Program& program, const Op& product, ValueId addend) {
  const Shape& result = program.shape(product.outputs[0]);
  if (program.dtype(addend) != DType::float32 || product.input(2) != kAbsent ||
      program.shape(addend) != Shape{result.back()}) {
    return {};
  }
  program.attribute_to(product);
  return {
      program.op("nnpa::FusedMatMul", {product.input(0), product.input(1), addend}, product.attributes())};
}

bool is_gemm(const Program& program, const Op& op) {
  return op.is("FusedMatMul") && op.origin.compiled->type == "Gemm" &&
         program.shape(op.outputs[0]).size() == 2;
}

ValueId gemm_addend(const Program& program, const Op& op) {
  ValueId addend = is_gemm(program, op) ? op.input(2) : kAbsent;
  while (addend != kAbsent) {
    const Op* before = program[addend].producer;
    if (before == nullptr || before->origin.node != op.origin.node ||
        !(before->is_view() || before->is("Expand")))
      break;
    addend = before->input(0);
  }
  return addend;
}

void fold_into_products(Program& program, const Version& version) {
  program.rewrite([&](Program&, const Op& op) {
    const ValueIds gemm = make_gemm(program, op);
    return gemm.empty() ? fold_scale(program, op, version) : gemm;
  });
}

}  // namespace nnpa::stacks::onnx_mlir
