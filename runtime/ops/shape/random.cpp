// The random operators. An element depends only on the seed, the node and its own index, so the numbers are
// the same on any number of threads, in every mode and under every placement.
#include <numbers>

#include "nnpa/runtime/ops/composite/expression.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

/// In [0, 1), on a grid that T holds exactly.
template <typename T>
double unit_interval(std::uint64_t bits) {
  constexpr int kDigits = std::numeric_limits<T>::digits;
  return std::ldexp(static_cast<double>(bits >> (64 - kDigits)), -kDigits);
}

/// nnpa::Draw gives offset + scale * x, where x is standard normal, or else uniform in [0, 1).
Prepared prepare_draw(const NodeView& node) {
  const Attributes& attributes = node.attributes();
  require(node.type(0) == TensorType{DType::uint64, {}}, "the seed must be one uint64");
  const TensorType type{attribute_dtype(node, "dtype"), attributes.ints("shape")};
  const bool is_normal = attributes.flag("normal");
  const double offset = attributes.real("offset"), scale = attributes.real("scale");
  const std::int64_t key = attributes.integer("key");
  const auto make = [&]<typename T>(T) {
    return [=](const KernelArgs& args) {
      const Hash stream = Hash().add(*args.in<std::uint64_t>(0)).add(key);
      T* y = args.out<T>();
      kernels::parallel_for(args.outputs[0].size(), grain_for(8), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          Hash bits = Hash(stream).add(i);
          double x = unit_interval<T>(bits.value());
          if (is_normal) {
            // The Box-Muller transform.
            const double radius = std::sqrt(-2 * std::log1p(-unit_interval<double>(bits.add(1).value())));
            x = radius * std::cos(2 * std::numbers::pi * x);
          }
          y[i] = static_cast<T>(offset + scale * x);
        }
      });
    };
  };
  Prepared prepared{{type}, float_kernel(type.dtype, make), {{HostKernel::scalar, type.size()}}};
  if (is_normal) prepared.cost.push_back({HostKernel::log, type.size()});
  return prepared;
}

struct Distribution {
  bool is_normal = false;
  float offset = 0, scale = 1;
};

/// A node's own `seed` tells it from the others, and without one its name does.
std::int64_t key_of(const NodeView& node) {
  if (node.attributes().has("seed")) return std::bit_cast<std::int32_t>(node.attributes().real("seed"));
  Hash key;
  for (const char letter : node.name()) key.add(static_cast<unsigned char>(letter));
  return static_cast<std::int64_t>(key.value());
}

ValueId draw(const NodeView& node, Builder& builder, const TensorType& type, Distribution distribution = {}) {
  require(is_float(type.dtype), "it cannot draw numbers of ", dtype_name(type.dtype));
  const DType drawn = is_half(type.dtype) ? DType::float32 : type.dtype;
  const ValueId numbers = builder.op("nnpa::Draw", {builder.seed()},
                                     {{"dtype", static_cast<std::int64_t>(drawn)},
                                      {"shape", type.shape},
                                      {"normal", std::int64_t{distribution.is_normal}},
                                      {"offset", distribution.offset},
                                      {"scale", distribution.scale},
                                      {"key", key_of(node)}});
  return builder.cast(numbers, type.dtype);
}

DType dtype_or(const NodeView& node, DType fallback) {
  return node.attributes().has("dtype") ? attribute_dtype(node, "dtype") : fallback;
}

TensorType drawn_type(const NodeView& node) {
  if (node.has(0)) return {dtype_or(node, node.operand(0).declared), node.shape(0)};
  require(node.attributes().has("shape"), "the attribute 'shape' is missing");
  return {dtype_or(node, DType::float32), node.attributes().ints("shape")};
}

ValueIds expand_normal(const NodeView& node, const ValueIds&, Builder& builder) {
  const Attributes& attributes = node.attributes();
  return {
      draw(node, builder, drawn_type(node), {true, attributes.real("mean", 0), attributes.real("scale", 1)})};
}

ValueIds expand_uniform(const NodeView& node, const ValueIds&, Builder& builder) {
  const float low = node.attributes().real("low", 0), high = node.attributes().real("high", 1);
  return {draw(node, builder, drawn_type(node), {false, low, high - low})};
}

ValueIds expand_bernoulli(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId hits = builder.op("Less", {draw(node, builder, node.type(0)), inputs[0]});
  return {builder.cast(hits, dtype_or(node, node.operand(0).declared))};
}

/// nnpa::PickClass inverts each row's cumulative distribution at the uniform numbers of input 1.
Prepared prepare_pick_class(const NodeView& node) {
  const Index rows = node.type(0).dim(0), classes = node.type(0).dim(1), samples = node.type(1).dim(1);
  require(classes > 0, "there are no classes");
  require(node.type(0) == TensorType{DType::float64, {rows, classes}} &&
              node.type(1) == TensorType{DType::float64, {rows, samples}},
          "it takes two float64 matrices with the same rows");
  const auto kernel = [=](const KernelArgs& args) {
    auto* totals = reinterpret_cast<double*>(args.scratch);
    for (Index row = 0; row < rows; ++row) {
      const double* logits = args.in<double>(0) + row * classes;
      const double peak = *std::max_element(logits, logits + classes);
      double sum = 0;
      for (Index i = 0; i < classes; ++i) totals[i] = sum += std::exp(logits[i] - peak);
      require(sum > 0, "row ", row, " of the logits is no distribution");
      for (Index i = row * samples; i < (row + 1) * samples; ++i)
        args.out<Index>()[i] =
            std::upper_bound(totals, totals + classes - 1, args.in<double>(1)[i] * sum) - totals;
    }
  };
  const auto steps = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(classes)));
  return {{{DType::int64, node.shape(1)}},
          kernel,
          {{HostKernel::exp, node.type(0).size()}, {HostKernel::scalar, node.type(1).size() * steps}},
          classes * sizeof(double)};
}

ValueIds expand_multinomial(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Shape shape = shape_of_rank(builder, inputs[0], 2, "the logits");
  const ValueId uniform =
      draw(node, builder, {DType::float64, {shape[0], node.attributes().integer("sample_size", 1)}});
  const ValueId classes = builder.op("nnpa::PickClass", {builder.cast(inputs[0], DType::float64), uniform});
  return {builder.cast(classes, dtype_or(node, DType::int32))};
}

}  // namespace

void register_random(Registry& registry) {
  const Traits random{.chooses_type = true, .is_random = true};
  for (const auto& [name, expand] :
       {std::pair{"RandomNormal", &expand_normal}, std::pair{"RandomUniform", &expand_uniform}}) {
    registry.add({.name = name, .min_inputs = 0, .max_inputs = 0, .expand = expand, .traits = random});
    registry.add({.name = text(name, "Like"), .shape_inputs = {0}, .expand = expand, .traits = random});
  }
  registry.add({.name = "Bernoulli", .expand = expand_bernoulli, .traits = random});
  registry.add({.name = "Multinomial", .expand = expand_multinomial, .traits = random});
  registry.add({.name = "nnpa::Draw", .prepare = prepare_draw});
  registry.add({.name = "nnpa::PickClass", .min_inputs = 2, .max_inputs = 2, .prepare = prepare_pick_class});
}

}  // namespace nnpa::ops
