#include "nnpa/runtime/stacks/onnx_mlir/legality.hpp"

#include <map>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/ops/quantized/quantized_product.hpp"
#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/names.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

using passes::Dim;

struct Candidate {
  const Program& program;
  const Op& op;
  const Target& target;
  const passes::Symbols& symbols = *program.symbols();

  const Shape& sizes(std::size_t input) const { return program.shape(op.input(input)); }
  const passes::SymbolicShape& dims(std::size_t input) const { return symbols.shape(op.input(input)); }
  std::size_t rank(std::size_t input) const { return sizes(input).size(); }
};

Verdict unless(bool holds, const char* reason) { return holds ? Verdict() : Objection{reason}; }

Verdict tileable(const Candidate& c) {
  const std::size_t rank = c.program.shape(c.op.outputs[0]).size();
  return unless(rank >= 1 && rank <= 4, "the compiler tiles only tensors of rank 1 to 4");
}

Verdict needs_z17(const Candidate& c) {
  if (c.target.uses_z17()) return std::nullopt;
  const std::string& what = c.op.node.op;
  return Objection{c.target.version.knows_z17 ? text("this generation has no function for ", what)
                                              : text("this version has no device form for ", what)};
}

Verdict z17_function(const Candidate& c) {
  const Verdict verdict = needs_z17(c);
  return verdict ? verdict : tileable(c);
}

// The constants that such a sequence needs are made at compile time.
Verdict built_from_functions(const Candidate& c) {
  if (!only_between_device_operations(c.op, c.target)) return z17_function(c);
  const Dim size = c.symbols.size(c.op.input(0));
  return size.is_static() ? tileable(c)
                          : blame_symbols(size, "keeps the compiler from building it on the device");
}

Verdict leaky_relu(const Candidate& c) {
  const Verdict verdict = unless(c.op.attributes().real("alpha", 0.01F) >= 0, "its slope is negative");
  return verdict ? verdict : built_from_functions(c);
}

Verdict softplus(const Candidate& c) {
  return c.target.version.builds_softplus ? built_from_functions(c)
                                          : Objection{"this version has no device form for Softplus"};
}

Verdict power(const Candidate& c) {
  return c.op.attributes().flag(kInverseRoot) ? built_from_functions(c)
                                              : Objection{"its exponent is no constant integer from 1 to 64"};
}

Dim unproven(const passes::SymbolicShape& a, const passes::SymbolicShape& b, std::size_t axes) {
  Dim all;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (a[axis] != b[axis]) all = all * a[axis] * b[axis];
  }
  return all;
}

// The compiler takes a Gemm apart only after it has expanded constants. To it, any Add that follows a product
// of two matrices is part of a Gemm.
bool adds_gemms_addend(const Candidate& c) {
  return c.op.is("Add") && std::ranges::any_of(c.op.inputs, [&](ValueId value) {
           const Op* product = c.program.producer(value, "FusedMatMul");
           return product != nullptr && c.program[value].uses == 1 && product->input(2) == kAbsent &&
                  c.program.shape(value).size() == 2;
         });
}

Verdict arithmetic(const Candidate& c) {
  if (const Verdict verdict = tileable(c)) return verdict;
  if (c.symbols.provably_same_shape(c.op.input(0), c.op.input(1))) return std::nullopt;
  const bool expands_constants =
      !c.op.is("Min") && !c.op.is("Max") && c.op.origin.node->op != "Sum" && !adds_gemms_addend(c);
  for (const auto& [constant, other] : passes::both_orders(c.op)) {
    if (!expands_constants || !c.program.is_constant(constant) ||
        c.program.shape(other) != c.program.shape(c.op.outputs[0])) {
      continue;
    }
    const bool is_filled = c.op.is("Div") && c.target.version.fills_scalar_divisor &&
                           c.symbols.is_constant(constant) && c.program.type(constant).size() == 1;
    const Dim unknown = c.symbols.size(other) * c.symbols[constant].depends_on;
    if (is_filled || unknown.is_static()) return std::nullopt;
    return blame_symbols(unknown, "keeps the compiler from expanding the constant operand to full size");
  }
  if (c.sizes(0) != c.sizes(1)) return Objection{"the device does not broadcast"};
  return blame_symbols(unproven(c.dims(0), c.dims(1), c.rank(0)),
                       "keeps the compiler from proving that the operands have one shape");
}

// `right` is the position of the right operand.
Verdict matrix_ranks(const Candidate& c, std::size_t right) {
  const std::size_t a = c.rank(0), b = c.rank(right);
  if (a < 2 || b < 2) return Objection{"the compiler does not take a vector operand to the device"};
  if (b == 2) return std::nullopt;
  if (a == 2) {
    return unless(c.target.uses_z17() && right == 1,
                  "a matrix times a stack needs today's compiler, a z17 and 16-bit operands");
  }
  if (a != b || !std::equal(c.sizes(0).begin(), c.sizes(0).end() - 2, c.sizes(right).begin()))
    return Objection{"the device does not broadcast one stack of matrices against another"};
  // Stacks of rank 3 are taken on trust. Those of a higher rank have to be flattened alike first.
  const Dim open = a == 3 ? Dim() : unproven(c.dims(0), c.dims(right), a - 2);
  if (open.is_static()) return std::nullopt;
  return blame_symbols(open, "keeps the compiler from proving that the two stacks are alike");
}

Verdict matmul(const Candidate& c) {
  if (const ValueId addend = gemm_addend(c.program, c.op); addend != kAbsent) {
    const Shape& shape = c.program.shape(addend);
    if (shape.size() < 2 && shape != c.sizes(2))
      return Objection{"the compiler takes no Gemm that adds one number to all its columns"};
  }
  return matrix_ranks(c, 1);
}

Verdict quantized_matmul(const Candidate& c) {
  if (!c.target.has_int8())
    return Objection{c.target.version.knows_z17 ? "this generation has no int8" : "this version has no int8"};
  for (const std::size_t input : {ops::kZeroA, ops::kZeroB}) {
    if (c.op.input(input) != kAbsent && element_count(c.sizes(input)) != 1)
      return Objection{"the compiler takes only one zero point for each operand"};
  }
  return matrix_ranks(c, ops::kOperandB);
}

Verdict softmax(const Candidate& c) {
  return unless(c.rank(0) >= 2, "the compiler does not take a vector operand to the device");
}

Verdict window(const Candidate& c) { return window_objection(c.program, c.op, c.target.version); }

Verdict mean(const Candidate& c) {
  if (c.rank(0) != 4 || passes::reduced_axes(c.program, c.op) != Ints{2, 3} ||
      !c.op.attributes().flag("keepdims", true)) {
    return Objection{
        "the compiler takes only a mean over an image's height and width that keeps its dimensions"};
  }
  if (c.op.origin.node->op == "ReduceMean" && c.op.attributes().ints("axes") != Ints{2, 3})
    return Objection{
        "the compiler takes a ReduceMean only up to opset 17, and with its axes written as 2, 3"};
  if (Verdict verdict = pooled_size_objection(c.sizes(0))) return verdict;
  const Dim sides = c.dims(0)[2] * c.dims(0)[3];
  return sides.is_static() ? Verdict() : blame_symbols(sides, "leaves the height or the width open");
}

Verdict extremum(const Candidate& c) {
  if (const Verdict verdict = z17_function(c)) return verdict;
  return unless(passes::reduced_axes(c.program, c.op) == Ints{std::ssize(c.sizes(0)) - 1} &&
                    c.op.attributes().flag("keepdims", true),
                "the compiler takes only a reduction of the last axis that keeps its dimensions");
}

// The lowering rule checks the gates, as the compiler does.
Verdict recurrent(const Candidate& c) {
  constexpr std::size_t kLengths = 4;
  constexpr std::int64_t kLargestLstm = 8192, kLargestGru = 10880;
  if (c.sizes(2).back() > (c.op.is("LSTM") ? kLargestLstm : kLargestGru))
    return Objection{"over a limit of the device: its hidden size"};
  return unless(c.op.is("GRU") || c.op.input(kLengths) == kAbsent,
                "the compiler's LSTM takes no sequence lengths");
}

Verdict scale_search(const Candidate&) {
  return Objection{"the compiler finds the scale of int8 on the CPU"};
}

using Condition = Verdict (*)(const Candidate&);

const std::map<std::string_view, Condition>& conditions() {
  static const std::map<std::string_view, Condition> table{{"Add", arithmetic},
                                                           {"Sub", arithmetic},
                                                           {"Mul", arithmetic},
                                                           {"Div", arithmetic},
                                                           {"Min", arithmetic},
                                                           {"Max", arithmetic},
                                                           {"Relu", tileable},
                                                           {"Tanh", tileable},
                                                           {"Sigmoid", tileable},
                                                           {"Exp", tileable},
                                                           {"Log", tileable},
                                                           {"Gelu", z17_function},
                                                           {"Sqrt", z17_function},
                                                           {"Pow", power},
                                                           {"LeakyRelu", leaky_relu},
                                                           {"Softplus", softplus},
                                                           {"MatMul", matmul},
                                                           {"FusedMatMul", matmul},
                                                           {"Softmax", softmax},
                                                           {"LogSoftmax", softmax},
                                                           {"QuantizedMatMul", quantized_matmul},
                                                           {"Conv", window},
                                                           {"ConvTranspose", window},
                                                           {"MaxPool", window},
                                                           {"AveragePool", window},
                                                           {"ReduceMean", mean},
                                                           {"ReduceMax", extremum},
                                                           {"ReduceMin", extremum},
                                                           {"LSTM", recurrent},
                                                           {"GRU", recurrent},
                                                           {"FindScale", scale_search}};
  return table;
}

// We spell some operators with several operations, where the compiler has one and judges it as a whole.
Verdict objection_to_whole(const Op& op) {
  const Node& node = *op.origin.node;
  if (!is_piece_of_whole(op) || op.is("QuantizedMatMul") || op.is("FindScale")) return std::nullopt;
  if (node.op == "Gemm") {
    return unless(node.attributes.real("alpha", 1) == 1 && node.attributes.real("beta", 1) == 1,
                  "the compiler takes a Gemm only if alpha and beta are 1");
  }
  if (node.op == "LSTM" || node.op == "GRU") return std::nullopt;
  if (node.op == "Softmax" || node.op == "LogSoftmax")
    return Objection{op.is("Max") ? "a Max clips its input to the device's range"
                                  : "it is not over the last axis"};
  if (node.op == "Min" || node.op == "Max") return Objection{"it has more than two operands"};
  return Objection{text("the compiler has no device form for ", node.op)};
}

// A dimension over the device's limit, a static one if there is any. The compiler splits a MatMul's rows and
// columns if it knows them, but not a Gemm's, and flattens the stack of a MatMul or a Softmax.
std::optional<Dim> oversize_dimension(const Candidate& c) {
  const isa::Dims limits = c.target.device.limits();
  const bool multiplies = c.op.node.op.ends_with("MatMul");
  const bool flattens = multiplies || c.op.node.op.ends_with("Softmax");
  const bool splits = multiplies && !is_gemm(c.program, c.op);
  const std::size_t right = c.op.is("QuantizedMatMul") ? ops::kOperandB : 1;
  std::optional<Dim> found;
  for (const std::size_t input : {std::size_t{0}, right}) {
    if (c.op.input(input) == kAbsent) continue;
    const std::span<const std::int64_t> sizes = c.sizes(input);
    const std::span<const Dim> dims = c.dims(input);
    const auto check = [&](std::size_t first, std::size_t count, std::int64_t limit, bool is_split) {
      const Dim dim = passes::product(dims.subspan(first, count));
      if (element_count(sizes.subspan(first, count)) <= limit || (is_split && dim.is_static())) return;
      if (!found || dim.is_static()) found = dim;
    };
    const std::size_t rank = sizes.size();
    const bool keeps_rows =
        (input == 0) != c.op.attributes().flag(input == 0 ? "transpose_a" : "transpose_b");
    if (rank >= 1) check(rank - 1, 1, limits.e1, splits && !keeps_rows);
    if (rank >= 2) check(rank - 2, 1, limits.e2, splits && keeps_rows);
    if (rank >= 3 && flattens) check(0, rank - 2, limits.e4, false);
    for (std::size_t axis = 0; !flattens && axis + 2 < rank; ++axis) check(axis, 1, limits.e4, false);
  }
  return found;
}

}  // namespace

Objection blame_symbols(const Dim& dim, std::string_view effect) {
  Strings quoted = dim.causes();
  for (std::string& name : quoted) name = text("'", name, "'");
  return {text("a symbolic dimension: ", joined(quoted, " or "), " ", effect), dim.causes()};
}

Verdict users_objection(const Op& op, const Target& target) {
  const std::optional<bool> pin = op.origin.pin.on_device;
  if (pin == false) return Objection{"pinned to the host"};
  return unless(pin.has_value() || target.placement != Placement::host, "host placement was asked for");
}

bool only_between_device_operations(const Op& op, const Target& target) {
  return op.is("Softplus") || ((op.is("LeakyRelu") || op.is("Pow")) && !target.uses_z17());
}

bool exceeds_limit_at_run_time(const Program& program, const Op& op, const Target& target) {
  return oversize_dimension({program, op, target}).has_value();
}

Verdict objection_to(const Program& program, const Op& op, const Target& target) {
  if (Verdict verdict = users_objection(op, target)) return verdict;
  if (Verdict verdict = objection_to_whole(op)) return verdict;
  const auto condition = conditions().find(op.node.op);
  if (condition == conditions().end())
    return Objection{text("the compiler has no device form for ",
                          op.attributes().flag(kUnfoldsImage) ? "im2col" : op.node.op)};
  if (const DType dtype = program.dtype(op.input(0)); dtype != DType::float32 && !op.is("QuantizedMatMul"))
    return Objection{text("the device does not compute in ", dtype_name(dtype))};
  const Candidate candidate{program, op, target};
  if (Verdict verdict = condition->second(candidate)) return verdict;
  const std::optional<Dim> oversize = oversize_dimension(candidate);
  return unless(!oversize || !oversize->is_static(), "over a limit of the device: a dimension is too large");
}

}  // namespace nnpa::stacks::onnx_mlir
