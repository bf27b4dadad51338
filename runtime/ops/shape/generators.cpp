// Operators that make a tensor from attributes, shapes and scalars.
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

Tensor constant_value(const Attributes& attributes) {
  const auto list = [](const auto& values) { return Tensor::of({std::ssize(values)}, values); };
  if (attributes.has("value")) return attributes.tensor("value");
  if (attributes.has("sparse_value")) return attributes.tensor("sparse_value");
  if (attributes.has("value_float")) return Tensor::scalar(attributes.real("value_float"));
  if (attributes.has("value_int")) return Tensor::scalar(attributes.integer("value_int"));
  if (attributes.has("value_floats")) return list(attributes.floats("value_floats"));
  if (attributes.has("value_ints")) return list(attributes.ints("value_ints"));
  if (attributes.has("value_string")) return Tensor::of_strings({}, {attributes.string("value_string")});
  if (attributes.has("value_strings")) {
    const Strings words = attributes.strings("value_strings");
    return Tensor::of_strings({std::ssize(words)}, words);
  }
  fail("the value is missing");
}

ValueIds expand_constant(const NodeView& node, const ValueIds&, Builder& builder) {
  return {builder.constant(constant_value(node.attributes()))};
}

ValueIds expand_constant_of_shape(const NodeView& node, const ValueIds&, Builder& builder) {
  const Tensor value =
      node.attributes().has("value") ? node.attributes().tensor("value") : Tensor::scalar(0.0F);
  require(value.size() == 1, "the value must have one element, but has the shape ", value.shape());
  const ValueId filled =
      builder.op("Expand", {builder.constant(value.reshaped({})), builder.ints(node.value(0).to_ints())});
  // A half value was widened on its way in.
  return {builder.cast(filled, value.dtype())};
}

Prepared known_integers(Shape shape, Ints values) {
  return {.outputs = {{DType::int64, std::move(shape)}},
          .kernel = [values = std::move(values)](const KernelArgs& args) {
            std::copy(values.begin(), values.end(), args.out<std::int64_t>());
          }};
}

Prepared prepare_shape(const NodeView& node) {
  const std::int64_t rank = node.type(0).rank();
  const auto bound = [&](std::string_view name, std::int64_t fallback) {
    const std::int64_t axis = node.attributes().integer(name, fallback);
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t start = bound("start", 0), end = std::max(start, bound("end", rank));
  return known_integers({end - start}, Ints(node.shape(0).begin() + start, node.shape(0).begin() + end));
}

Prepared prepare_size(const NodeView& node) { return known_integers({}, {node.type(0).size()}); }

template <typename T>
Index range_length(T start, T limit, T delta) {
  require(delta != 0, "the step is zero");
  if constexpr (std::is_floating_point_v<T>) {
    const double steps = std::ceil(static_cast<double>(limit - start) / delta);
    require(!is_nan(steps), "the range's length is not a number");
    return std::max<Index>(convert_number<Index>(steps), 0);
  } else {
    if (delta > 0 ? limit <= start : limit >= start) return 0;
    const auto distance = [](std::uint64_t from, std::uint64_t to) { return to - from; };
    const std::uint64_t steps = delta > 0 ? (distance(start, limit) - 1) / distance(0, delta)
                                          : (distance(limit, start) - 1) / distance(delta, 0);
    return static_cast<Index>(std::min<std::uint64_t>(steps, INT64_MAX - 1)) + 1;
  }
}

template <typename T>
void fill_range(const KernelArgs& args) {
  const T start = *args.in<T>(0), delta = *args.in<T>(2);
  T* y = args.out<T>();
  for (Index i = 0; i < args.outputs[0].size(); ++i) y[i] = Plus{}(start, Times{}(static_cast<T>(i), delta));
}

Prepared prepare_range(const NodeView& node) {
  for (const std::size_t input : {0, 1, 2}) {
    check_same_type(node, 0, input);
    check_single(node, input);
  }
  return dispatch_among<std::int64_t, float, std::int32_t, double, std::int16_t>(
      node.dtype(0), [&]<typename T>(T) {
        const Index length =
            range_length(*node.value(0).data<T>(), *node.value(1).data<T>(), *node.value(2).data<T>());
        return Prepared{.outputs = {{node.dtype(0), {length}}},
                        .kernel = fill_range<T>,
                        .cost = {{HostKernel::arithmetic, length}}};
      });
}

// Ones, less both triangles.
ValueIds expand_eye_like(const NodeView& node, const ValueIds&, Builder& builder) {
  require(node.type(0).rank() == 2, "the input must be a matrix, but has the shape ", node.shape(0));
  const ValueId diagonal = builder.constant(Tensor::scalar(node.attributes().integer("k", 0)));
  ValueId eye = builder.op("Expand", {builder.scalar(1, DType::uint8), builder.ints(node.shape(0))});
  for (const std::int64_t upper : {0, 1}) eye = builder.op("Trilu", {eye, diagonal}, {{"upper", upper}});
  return {builder.cast(eye, node.attributes().has("dtype") ? attribute_dtype(node, "dtype") : node.dtype(0))};
}

}  // namespace

void register_generators(Registry& registry) {
  registry.add({.name = "Constant", .min_inputs = 0, .max_inputs = 0, .expand = expand_constant});
  registry.add({.name = "ConstantOfShape", .value_inputs = {0}, .expand = expand_constant_of_shape});
  registry.add({.name = "Shape", .shape_inputs = {0}, .prepare = prepare_shape});
  registry.add({.name = "Size", .shape_inputs = {0}, .prepare = prepare_size});
  registry.add({.name = "Range",
                .min_inputs = 3,
                .max_inputs = 3,
                .value_inputs = {0, 1, 2},
                .prepare = prepare_range,
                .known_attributes = {"stash_type"}});
  registry.add({.name = "EyeLike", .shape_inputs = {0}, .expand = expand_eye_like});
}

}  // namespace nnpa::ops
