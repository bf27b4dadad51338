// Cast, CastLike and BitCast.
#include "nnpa/runtime/ops/elementwise/cast.hpp"

#include "nnpa/runtime/graph/half.hpp"
#include "nnpa/runtime/ops/elementwise/binary16.hpp"
#include "nnpa/runtime/ops/elementwise/text_cast.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

using WidenBfloat16 = decltype([](std::uint16_t cell) { return widen_half(DType::bfloat16, cell); });

using NarrowBfloat16 = decltype([](float x) { return narrow_to_half(DType::bfloat16, x); });

template <typename To>
struct ConvertTo {
  To operator()(auto x) const { return convert_number<To>(x); }

  // Without branches this vectorises. The limits of a narrow integer are exact in fp32.
  To operator()(float x) const
    requires(std::is_integral_v<To> && sizeof(To) < 4)
  {
    constexpr float kLeast = std::numeric_limits<To>::min(), kMost = std::numeric_limits<To>::max();
    const float number = is_nan(x) ? 0 : x, floored = number > kLeast ? number : kLeast;
    return static_cast<To>(static_cast<std::int32_t>(floored < kMost ? floored : kMost));
  }
};

using IsNonzero = decltype([](auto x) { return x != 0; });

// A half type goes only to and from fp32.
RunFunction cast_loop(DType from, DType to) {
  from = held_as(from);
  if (from == DType::float16) return widen_binary16;
  if (from == DType::bfloat16) return map_one<std::uint16_t, float, WidenBfloat16, true>;
  if (to == DType::float16) return narrow_to_binary16;
  if (to == DType::bfloat16) return map_one<float, std::uint16_t, NarrowBfloat16>;
  if (from == DType::boolean) {
    return dispatch_number(bool_as_byte(to), []<typename To>(To) -> RunFunction {
      return map_one<std::uint8_t, To, decltype([](std::int32_t x) { return std::min(x, 1); }),
                     kWorthVectors<To>>;
    });
  }
  return dispatch_number(from, [&]<typename From>(From) -> RunFunction {
    if (to == DType::boolean) return map_one<From, std::uint8_t, IsNonzero>;
    return dispatch_number(to, []<typename To>(To) -> RunFunction {
      return map_one < From, To, ConvertTo<To>,
             (std::is_same_v<To, float> || std::is_same_v<From, float>) && sizeof(From) <= 4 &&
                 sizeof(To) <= 4 > ;
    });
  });
}

// The number is rounded to the nearest integer, of which the low bits are kept.
Prepared prepare_sub_byte_cast(const NodeView& node, DType to) {
  const auto kernel = [to](const KernelArgs& args) {
    dispatch(args.inputs[0].dtype(), [&]<typename T>(T) {
      std::ranges::transform(args.inputs[0].values<T>(), args.out<std::uint8_t>(), [to](T x) {
        if constexpr (std::is_floating_point_v<T>) x = std::nearbyint(x);
        return low_bits(convert_number<std::int64_t>(x), sub_byte_bits(to), held_as(to) == DType::int8);
      });
    });
  };
  return {{{to, node.shape(0)}}, kernel, {{HostKernel::arithmetic, node.type(0).size()}}};
}

// Input 0 as `to`.
Prepared map_cast(const NodeView& node, DType to) {
  const DType from = node.dtype(0);
  if (from == to) return as_view(node, node.shape(0));
  if (from == DType::string || to == DType::string) return prepare_text_cast(node, to);
  if (sub_byte_bits(to) != 0) return prepare_sub_byte_cast(node, to);
  if ((!is_half(from) && !is_half(to)) || from == DType::float32 || to == DType::float32)
    return map_elements(node, to, {cast_loop(from, to)}, {HostKernel::arithmetic});

  const Index count = node.type(0).size();
  return {.outputs = {{to, node.shape(0)}},
          .kernel =
              [count, widen = cast_loop(from, DType::float32),
               narrow = cast_loop(DType::float32, to)](const KernelArgs& args) {
                widen({.inputs = {args.in<std::byte>(0)}, .output = args.scratch, .count = count});
                narrow({.inputs = {args.scratch}, .output = args.out<std::byte>(), .count = count});
              },
          .cost = {{HostKernel::arithmetic, 2 * count}},
          .scratch_bytes = count * sizeof(float)};
}

Prepared prepare_cast(const NodeView& node) { return map_cast(node, attribute_dtype(node, "to")); }

// A string becomes a number of a narrow type by way of a wide one.
ValueIds expand_cast(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const DType to = attribute_dtype(node, "to");
  if (node.dtype(0) != DType::string || (!is_half(to) && sub_byte_bits(to) == 0)) return {};
  return {builder.cast(builder.cast(inputs[0], DType::float32), to)};
}

DType declared_dtype(const NodeView& node, std::size_t input) {
  const Operand& operand = node.operand(input);
  return is_half(operand.declared) && operand.type.dtype == DType::float32 ? operand.declared
                                                                           : operand.type.dtype;
}

ValueIds expand_cast_like(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  return {builder.op("Cast", {inputs[0]}, {{"to", static_cast<std::int64_t>(declared_dtype(node, 1))}})};
}

Prepared prepare_bit_cast(const NodeView& node) {
  const DType from = declared_dtype(node, 0), to = attribute_dtype(node, "to");
  require(element_size(from) == element_size(to), dtype_name(from), " and ", dtype_name(to),
          " differ in width");
  for (const DType dtype : {from, to}) {
    if (dtype == DType::string || sub_byte_bits(dtype) != 0)
      unsupported("the element type ", dtype_name(dtype), " is not supported here");
  }
  // The planner has widened a half input: narrowing it gives its bits back.
  if (from != node.dtype(0))
    return map_elements(node, to, {cast_loop(node.dtype(0), from)}, {HostKernel::arithmetic});
  if (to == DType::boolean) return map_cast(node, to);
  const auto bytes = static_cast<Index>(node.type(0).byte_size());
  return {
      .outputs = {{to, node.shape(0)}},
      .kernel =
          [=](const KernelArgs& args) { move_bytes(args.out<std::byte>(), args.in<std::byte>(0), bytes); },
      .cost = {{HostKernel::copy, bytes}}};
}

}  // namespace

void cast_elements(const Tensor& source, Index offset, Index count, DType to, void* target) {
  const std::byte* first = source.bytes() + offset * element_size(source.dtype());
  const RunFunction loop = cast_loop(source.dtype(), to);
  kernels::parallel_for(count, grain_for(1), [&](Index begin, Index end) {
    loop({.inputs = {first + begin * element_size(source.dtype())},
          .output = static_cast<std::byte*>(target) + begin * element_size(to),
          .count = end - begin});
  });
}

void register_cast(Registry& registry) {
  // The known attributes are for float8 types.
  registry.add(
      {.name = "Cast",
       .prepare = prepare_cast,
       .expand = expand_cast,
       .note = "A float beyond the range of an integer type of 8 bits or more saturates; NaN gives 0",
       .traits =
           {.flow = Flow::converts, .masks = MaskFlow::carries, .keeps_shape = true, .chooses_type = true},
       .known_attributes = {"round_mode", "saturate"}});
  add_elementwise(registry, "BitCast", 1, prepare_bit_cast);
  registry.add({.name = "CastLike",
                .min_inputs = 2,
                .max_inputs = 2,
                .shape_inputs = {1},
                .expand = expand_cast_like,
                .traits = {.chooses_type = true, .numerics = {Reach::element}},
                .known_attributes = {"round_mode", "saturate"}});
}

}  // namespace nnpa::ops
