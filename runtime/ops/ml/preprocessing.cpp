// The ai.onnx.ml operators that prepare features, and ZipMap.
#include "nnpa/runtime/ops/ml/scores.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

template <typename Visit>
decltype(auto) dispatch_feature(DType dtype, Visit&& visit) {
  return dispatch_among<float, double, std::int64_t, std::int32_t>(dtype, visit);
}

Index feature_count(const NodeView& node) { return node.shape(0).empty() ? 1 : node.shape(0).back(); }

// The step from one feature's entry to the next, in a list that has one entry for each or one for all.
Index feature_step(std::size_t listed, Index features, std::string_view what) {
  require(listed == 1 || static_cast<Index>(listed) == features, listed, " ", what, " do not fit ", features,
          " features");
  return listed == 1 ? 0 : 1;
}

Prepared prepare_scaler(const NodeView& node) {
  Floats offsets = node.attributes().floats("offset"), scales = node.attributes().floats("scale");
  if (offsets.empty()) offsets = {0};
  if (scales.empty()) scales = {1};
  const Index features = feature_count(node), count = node.type(0).size();
  const Index offset_step = feature_step(offsets.size(), features, "offsets");
  const Index scale_step = feature_step(scales.size(), features, "scales");
  Prepared prepared{.outputs = {{DType::float32, node.shape(0)}},
                    .cost = {{HostKernel::arithmetic, 2 * count}}};
  prepared.kernel = [=](const KernelArgs& args) {
    dispatch_feature(args.inputs[0].dtype(), [&]<typename T>(T) {
      for (Index first = 0; first < count; first += features) {
        const T* x = args.in<T>(0) + first;
        float* y = args.out<float>() + first;
        for (Index i = 0; i < features; ++i)
          y[i] = static_cast<float>((x[i] - offsets[i * offset_step]) * scales[i * scale_step]);
      }
    });
  };
  return prepared;
}

template <typename T, typename Listed>
Kernel imputer_kernel(const NodeView& node, const std::vector<Listed>& imputed, Listed missing) {
  const Index features = feature_count(node), count = node.type(0).size();
  const Index step = feature_step(imputed.size(), features, "imputed values");
  return [=](const KernelArgs& args) {
    for (Index first = 0; first < count; first += features) {
      const T* x = args.in<T>(0) + first;
      T* y = args.out<T>() + first;
      for (Index i = 0; i < features; ++i)
        y[i] =
            x[i] == missing || (is_nan(x[i]) && is_nan(missing)) ? static_cast<T>(imputed[i * step]) : x[i];
    }
  };
}

Prepared prepare_imputer(const NodeView& node) {
  const Attributes& attributes = node.attributes();
  Kernel kernel = dispatch_feature(node.dtype(0), [&]<typename T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      return imputer_kernel<T>(node, attributes.floats("imputed_value_floats"),
                               attributes.real("replaced_value_float", 0));
    } else {
      return imputer_kernel<T>(node, attributes.ints("imputed_value_int64s"),
                               attributes.integer("replaced_value_int64", 0));
    }
  });
  return {.outputs = {node.type(0)},
          .kernel = std::move(kernel),
          .cost = {{HostKernel::arithmetic, node.type(0).size()}}};
}

Prepared prepare_normalizer(const NodeView& node) {
  enum Norm : std::uint8_t { largest, l1, l2 };
  const FeatureRows input(node);
  const auto norm = static_cast<Norm>(attribute_choice(node, "norm", {"MAX", "L1", "L2"}));
  Prepared prepared{.outputs = {{DType::float32, node.shape(0)}},
                    .cost = {{HostKernel::normalize, node.type(0).size()}}};
  score_each_row(
      prepared, input, 0, input.columns, [=](const KernelArgs& args, Index row, const double* x, double*) {
        double size = norm == largest ? x[0] : 0;
        for (Index i = 0; i < input.columns; ++i)
          size = norm == largest ? std::max(size, x[i]) : size + (norm == l1 ? std::abs(x[i]) : x[i] * x[i]);
        if (norm == l2) size = std::sqrt(size);
        float* y = args.out<float>() + row * input.columns;
        for (Index i = 0; i < input.columns; ++i) y[i] = static_cast<float>(size == 0 ? x[i] : x[i] / size);
      });
  return prepared;
}

ValueIds expand_binarizer(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const DType compared = is_float(node.dtype(0)) ? node.dtype(0) : DType::float64;
  const ValueId threshold = builder.scalar(node.attributes().real("threshold", 0), compared);
  return {builder.cast(builder.op("Greater", {builder.cast(inputs[0], compared), threshold}), node.dtype(0))};
}

ValueIds expand_array_feature_extractor(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  check_min_rank(node, 0, 1);
  const ValueId rows =
      node.type(0).rank() == 1 ? builder.reshape(inputs[0], {1, node.shape(0)[0]}) : inputs[0];
  return {builder.op("Gather", {rows, builder.reshape(inputs[1], {node.type(1).size()})},
                     {{"axis", std::int64_t{-1}}})};
}

// Each input is cut or padded with zeros to its stated width.
ValueIds expand_feature_vectorizer(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Ints widths = node.attributes().ints("inputdimensions");
  require(widths.size() == inputs.size(), "the widths ", widths, " do not fit ", inputs.size(), " inputs");
  ValueIds parts;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    require(widths[i] >= 0, "the widths ", widths, " have a negative one");
    const std::int64_t axis = node.type(i).rank() > 1 ? 1 : 0;
    const ValueId rows = builder.op("Flatten", {builder.cast(inputs[i], DType::float32)}, {{"axis", axis}});
    parts.push_back(
        builder.op("Pad", {rows, builder.ints({0, 0, 0, widths[i] - builder.type(rows).shape[1]})}));
  }
  return {builder.op("Concat", parts, {{"axis", std::int64_t{1}}})};
}

Prepared prepare_zip_map(const NodeView& node) {
  const FeatureRows input(node);
  const std::size_t keys = node.attributes().ints("classlabels_int64s").size() +
                           node.attributes().strings("classlabels_strings").size();
  require(static_cast<Index>(keys) == input.columns, keys, " labels do not fit ", input.columns, " columns");
  return as_view(node, {input.rows, input.columns});
}

}  // namespace

void register_preprocessing(Registry& registry) {
  registry.add({.name = "ai.onnx.ml::Scaler",
                .prepare = prepare_scaler,
                .traits = {.numerics = {.reach = Reach::element, .exact_inputs = {0}}}});
  registry.add({.name = "ai.onnx.ml::Imputer",
                .prepare = prepare_imputer,
                .traits = {.numerics = {Reach::element}},
                .known_attributes = {"imputed_value_floats", "imputed_value_int64s", "replaced_value_float",
                                     "replaced_value_int64"}});
  registry.add({.name = "ai.onnx.ml::Normalizer", .prepare = prepare_normalizer});
  registry.add({.name = "ai.onnx.ml::Binarizer", .expand = expand_binarizer});
  registry.add({.name = "ai.onnx.ml::ArrayFeatureExtractor",
                .min_inputs = 2,
                .max_inputs = 2,
                .expand = expand_array_feature_extractor,
                .traits = {.indices = {{.input = 1}}}});
  registry.add({.name = "ai.onnx.ml::FeatureVectorizer",
                .max_inputs = kVariadic,
                .expand = expand_feature_vectorizer});
  registry.add(
      {.name = "ai.onnx.ml::ZipMap", .prepare = prepare_zip_map, .note = "As an output of the model only"});
}

}  // namespace nnpa::ops
