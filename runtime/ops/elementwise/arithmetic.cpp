// Add, Sub, Mul, Div, Mod, Pow, and the variadic Max, Min, Sum and Mean.
#include <cmath>

#include "nnpa/runtime/ops/elementwise/broadcast.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"
#include "nnpa/sim/kernels/vector_math.hpp"

namespace nnpa::ops {
namespace {

using kernels::Binary;

// True for the divisor by which the most negative integer would overflow.
template <typename T>
bool check_divisor(T divisor) {
  require(divisor != 0, "integer division by zero");
  return std::is_signed_v<T> && divisor == static_cast<T>(-1);
}

struct Quotient {
  template <typename T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      if (check_divisor(b)) return negated(a);
    }
    return a / b;
  }
};

// Has the dividend's sign.
struct TruncatedRemainder {
  template <typename T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T>) {
      return check_divisor(b) ? 0 : a % b;
    } else {
      return std::fmod(a, b);
    }
  }
};

// Has the divisor's sign.
struct FlooredRemainder {
  template <typename T>
  T operator()(T a, T b) const {
    const T rest = TruncatedRemainder{}(a, b);
    if (rest == 0) return is_negative(b) ? negated(T{0}) : T{0};
    return is_negative(rest) == is_negative(b) ? rest : rest + b;
  }
};

template <Binary kOp>
void binary_fp32(const ElementRun& run) {
  const float *a = run.in<float>(0), *b = run.in<float>(1);
  if (run.repeats[0]) {
    kernels::binary(kOp, *a, b, run.out<float>(), run.count);
  } else if (run.repeats[1]) {
    kernels::binary(kOp, a, *b, run.out<float>(), run.count);
  } else {
    kernels::binary(kOp, a, b, run.out<float>(), run.count);
  }
}

// Indices and positions are added in bulk.
template <typename Function, typename T>
constexpr bool kAddsInBulk = (std::is_same_v<Function, Plus> || std::is_same_v<Function, Minus>) &&
                             std::is_signed_v<T> && sizeof(T) >= 4;

template <typename Function>
ElementLoop plain_arithmetic(DType dtype) {
  return {dispatch_number(
      dtype, []<typename T>(T) -> RunFunction { return map_two<T, T, Function, kAddsInBulk<Function, T>>; })};
}

template <Binary kOp, typename Function>
Prepared prepare_arithmetic(const NodeView& node) {
  check_same_type(node, 0, 1);
  const DType dtype = node.dtype(0);
  const HostKernel division = is_float(dtype) ? HostKernel::divide : HostKernel::scalar;
  return map_elements(
      node, dtype,
      dtype == DType::float32 ? ElementLoop{binary_fp32<kOp>, true} : plain_arithmetic<Function>(dtype),
      {kOp == Binary::div ? division : HostKernel::arithmetic});
}

Prepared prepare_mod(const NodeView& node) {
  check_same_type(node, 0, 1);
  const DType dtype = node.dtype(0);
  return map_elements(node, dtype,
                      node.attributes().flag("fmod") ? plain_arithmetic<TruncatedRemainder>(dtype)
                                                     : plain_arithmetic<FlooredRemainder>(dtype),
                      {HostKernel::scalar});
}

template <typename T>
T raise_to(T base, T exponent) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::pow(base, exponent);
  } else {
    // A negative power truncates to zero, unless the base is 1 or -1.
    if (exponent < 0 && base != 1 && base != -1) return check_divisor(base);
    T power = 1;
    for (auto bits = static_cast<std::uint64_t>(exponent); bits != 0;
         bits >>= 1, base = Times{}(base, base)) {
      if ((bits & 1) != 0) power = Times{}(power, base);
    }
    return power;
  }
}

bool is_square_or_cube(double exponent) { return exponent == 2 || exponent == 3; }

template <typename T>
void power_loop(const ElementRun& run) {
  const T *base = run.in<T>(0), *exponent = run.in<T>(1);
  T* y = run.out<T>();
  if constexpr (std::is_same_v<T, float>) {
    if (run.repeats[1] && is_square_or_cube(*exponent)) {
      kernels::binary(Binary::mul, base, base, y, run.count);
      if (*exponent == 3) kernels::binary(Binary::mul, y, base, y, run.count);
      return;
    }
  }
  for (Index i = 0; i < run.count; ++i)
    y[i] = raise_to(base[run.repeats[0] ? 0 : i], exponent[run.repeats[1] ? 0 : i]);
}

Prepared prepare_pow(const NodeView& node) {
  check_same_type(node, 0, 1);
  const RunFunction loop = dispatch_among<float, double, std::int32_t, std::int64_t>(
      node.dtype(0), []<typename T>(T) -> RunFunction { return power_loop<T>; });
  const bool multiplies =
      node.is_constant(1) && node.type(1).size() == 1 && is_square_or_cube(node.value(1).to_doubles()[0]);
  return map_elements(node, node.dtype(0), {loop, true},
                      {multiplies ? HostKernel::arithmetic : HostKernel::pow});
}

// Brings a base and an exponent of different types to one.
ValueIds expand_mixed_pow(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const DType base = node.dtype(0), exponent = node.dtype(1);
  if (base == exponent) return {};
  const DType for_integer_base = is_float(exponent) ? DType::float64 : DType::int64;
  const DType common = is_float(base) ? base : for_integer_base;
  return {builder.cast(builder.op("Pow", {builder.cast(inputs[0], common), builder.cast(inputs[1], common)}),
                       base)};
}

ValueId fold_pairwise(std::string_view op, const ValueIds& inputs, Builder& builder) {
  ValueId result = inputs[0];
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    require(inputs[i] != kAbsent, "input ", i, " is missing");
    result = builder.op(op, {result, inputs[i]});
  }
  return result;
}

ValueIds expand_extremum(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  if (inputs.size() == 2) return {};
  return {fold_pairwise(node.op(), inputs, builder)};
}

ValueIds expand_sum_or_mean(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId sum = fold_pairwise("Add", inputs, builder);
  if (node.op() == "Sum" || inputs.size() == 1) return {sum};
  return {builder.op("Div", {sum, builder.scalar(static_cast<double>(inputs.size()), node.dtype(0))})};
}

}  // namespace

void register_arithmetic(Registry& registry) {
  constexpr const char* kZeroDivisor = "Integer division by zero is an error";
  const auto combines = [](Hazard hazard) {
    return Traits{
        .flow = Flow::combines, .masks = MaskFlow::introduces, .numerics = {Reach::element, hazard}};
  };
  add_elementwise(registry, "Add", 2, prepare_arithmetic<Binary::add, Plus>, combines(Hazard::cancels));
  add_elementwise(registry, "Sub", 2, prepare_arithmetic<Binary::sub, Minus>, combines(Hazard::cancels));
  add_elementwise(registry, "Mul", 2, prepare_arithmetic<Binary::mul, Times>, combines(Hazard::shrinks));
  add_elementwise(registry, "Div", 2, prepare_arithmetic<Binary::div, Quotient>,
                  {.masks = MaskFlow::carries, .numerics = {.reach = Reach::element, .singular_input = 1}},
                  kZeroDivisor);
  add_elementwise(registry, "Mod", 2, prepare_mod,
                  {.numerics = {.reach = Reach::element, .exact_inputs = {0, 1}}}, kZeroDivisor);
  registry.add(
      {.name = "Pow",
       .min_inputs = 2,
       .max_inputs = 2,
       .prepare = prepare_pow,
       .expand = expand_mixed_pow,
       .traits = {.numerics = {.reach = Reach::element, .hazard = Hazard::shrinks, .singular_input = 0}}});
  registry.add({.name = "Max",
                .max_inputs = kVariadic,
                .prepare = prepare_arithmetic<Binary::max, Larger>,
                .expand = expand_extremum,
                .traits = {.flow = Flow::combines,
                           .masks = MaskFlow::carries,
                           .is_pointwise = true,
                           .numerics = {Reach::element}}});
  registry.add({.name = "Min",
                .max_inputs = kVariadic,
                .prepare = prepare_arithmetic<Binary::min, Smaller>,
                .expand = expand_extremum,
                .traits = {.flow = Flow::combines,
                           .masks = MaskFlow::introduces,
                           .is_pointwise = true,
                           .numerics = {Reach::element}}});
  for (const char* name : {"Sum", "Mean"})
    registry.add({.name = name,
                  .max_inputs = kVariadic,
                  .expand = expand_sum_or_mean,
                  .traits = pointwise(Hazard::cancels)});
}

}  // namespace nnpa::ops
