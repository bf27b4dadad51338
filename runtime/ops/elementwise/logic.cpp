// Comparisons, tests for special values, logical and bitwise operators, and Where.
#include <cmath>

#include "nnpa/runtime/ops/elementwise/broadcast.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

using Flag = std::uint8_t;

template <typename Function>
Prepared prepare_comparison(const NodeView& node) {
  check_same_type(node, 0, 1);
  // Equal strings have equal handles.
  const bool by_handle = node.dtype(0) == DType::string && std::is_same_v<Function, std::equal_to<>>;
  const RunFunction loop =
      dispatch_number(by_handle ? DType::uint64 : bool_as_byte(node.dtype(0)),
                      []<typename T>(T) -> RunFunction { return map_two<T, Flag, Function>; });
  return map_elements(node, DType::boolean, {loop}, {HostKernel::arithmetic});
}

template <typename Function>
Prepared prepare_logical(const NodeView& node) {
  check_type(node, 0, DType::boolean);
  check_type(node, 1, DType::boolean);
  using OnFlags = decltype([](Flag a, Flag b) { return Function{}(Flag{a != 0}, Flag{b != 0}); });
  return map_elements(node, DType::boolean, {map_two<Flag, Flag, OnFlags>}, {HostKernel::arithmetic});
}

Prepared prepare_not(const NodeView& node) {
  check_type(node, 0, DType::boolean);
  return map_elements(node, DType::boolean, {map_one<Flag, Flag, std::logical_not<>>},
                      {HostKernel::arithmetic});
}

template <typename Function>
Prepared prepare_bitwise(const NodeView& node) {
  const RunFunction loop = dispatch_integer(node.dtype(0), [&]<typename T>(T) -> RunFunction {
    if constexpr (std::is_invocable_v<Function, T>) {
      return map_one<T, T, Function, false>;
    } else {
      check_same_type(node, 0, 1);
      return map_two<T, T, Function, false>;
    }
  });
  return map_elements(node, node.dtype(0), {loop}, {HostKernel::arithmetic});
}

// A shift by a negative count, or by the width or more, leaves only what is shifted in.
template <bool kLeft>
struct ShiftBits {
  template <typename T>
  T operator()(T x, T count) const {
    if (is_negative(count) || count >= static_cast<T>(8 * sizeof(T)))
      return !kLeft && is_negative(x) ? -1 : 0;
    return kLeft ? static_cast<T>(static_cast<Wrapping<T>>(x) << count) : static_cast<T>(x >> count);
  }
};

Prepared prepare_bit_shift(const NodeView& node) {
  require(node.attributes().has("direction"), "the attribute direction is missing");
  return attribute_choice(node, "direction", {"LEFT", "RIGHT"}) == 0
             ? prepare_bitwise<ShiftBits<true>>(node)
             : prepare_bitwise<ShiftBits<false>>(node);
}

template <typename Function>
Prepared map_float_test(const NodeView& node, float alpha = 0, float beta = 0) {
  const RunFunction loop =
      dispatch_float(node.dtype(0), []<typename T>(T) -> RunFunction { return map_one<T, Flag, Function>; });
  return map_elements(node, DType::boolean, {loop, false, alpha, beta}, {HostKernel::arithmetic});
}

Prepared prepare_is_nan(const NodeView& node) {
  return map_float_test<decltype([](auto x) { return is_nan(x); })>(node);
}

Prepared prepare_is_inf(const NodeView& node) {
  // Nothing equals NaN, so it stands for an infinity that is not looked for.
  const Attributes& attributes = node.attributes();
  return map_float_test<decltype([](auto x, auto low, auto high) { return (x == low) | (x == high); })>(
      node, attributes.flag("detect_negative", true) ? -INFINITY : NAN,
      attributes.flag("detect_positive", true) ? INFINITY : NAN);
}

template <typename Word>
void select_loop(const ElementRun& run) {
  const Flag* condition = run.in<Flag>(0);
  const Word *if_true = run.in<Word>(1), *if_false = run.in<Word>(2);
  Word* y = run.out<Word>();
  for_each_element<sizeof(Word) <= 4>(run.count, [=](Index i) {
    const Word a = if_true[i], b = if_false[i];
    y[i] = condition[i] != 0 ? a : b;
  });
}

Prepared prepare_where(const NodeView& node) {
  check_type(node, 0, DType::boolean);
  check_same_type(node, 1, 2);
  const RunFunction loop = dispatch_size(
      element_size(node.dtype(1)), []<typename Word>(Word) -> RunFunction { return select_loop<Word>; });
  return map_elements(node, node.dtype(1), {loop}, {HostKernel::arithmetic});
}

}  // namespace

void register_logic(Registry& registry) {
  add_elementwise(registry, "Equal", 2, prepare_comparison<std::equal_to<>>,
                  {.numerics = {.exact_inputs = {0, 1}}});
  const Traits orders{.numerics = {.hazard = Hazard::orders}};
  add_elementwise(registry, "Less", 2, prepare_comparison<std::less<>>, orders);
  add_elementwise(registry, "LessOrEqual", 2, prepare_comparison<std::less_equal<>>, orders);
  add_elementwise(registry, "Greater", 2, prepare_comparison<std::greater<>>, orders);
  add_elementwise(registry, "GreaterOrEqual", 2, prepare_comparison<std::greater_equal<>>, orders);
  add_elementwise(registry, "IsNaN", 1, prepare_is_nan);
  add_elementwise(registry, "IsInf", 1, prepare_is_inf);
  add_elementwise(registry, "And", 2, prepare_logical<std::bit_and<>>);
  add_elementwise(registry, "Or", 2, prepare_logical<std::bit_or<>>);
  add_elementwise(registry, "Xor", 2, prepare_logical<std::bit_xor<>>);
  add_elementwise(registry, "Not", 1, prepare_not);
  add_elementwise(registry, "BitwiseAnd", 2, prepare_bitwise<std::bit_and<>>);
  add_elementwise(registry, "BitwiseOr", 2, prepare_bitwise<std::bit_or<>>);
  add_elementwise(registry, "BitwiseXor", 2, prepare_bitwise<std::bit_xor<>>);
  add_elementwise(registry, "BitwiseNot", 1, prepare_bitwise<std::bit_not<>>);
  add_elementwise(registry, "BitShift", 2, prepare_bit_shift);
  add_elementwise(registry, "Where", 3, prepare_where,
                  {.flow = Flow::combines, .masks = MaskFlow::introduces, .numerics = {Reach::element}});
}

}  // namespace nnpa::ops
