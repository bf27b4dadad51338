// OneHotEncoder and LabelEncoder, for numeric categories.
#include "nnpa/runtime/ops/elementwise/cast.hpp"
#include "nnpa/runtime/ops/indexing/sort_keys.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

// Finds a value's position in a list. NaN finds NaN, and of equal entries the last counts.
class CategoryTable {
 public:
  explicit CategoryTable(const Tensor& categories) {
    dispatch_number(categories.dtype(), [&]<typename T>(T) {
      for (Index i = 0; i < categories.size(); ++i)
        entries_.emplace_back(sort_key(categories.data<T>()[i]), i);
    });
    std::sort(entries_.begin(), entries_.end());
  }

  /// -1 if it is not there.
  template <typename T>
  Index find(T value) const {
    return find_key(sort_key(value));
  }

  Cost cost(Index lookups) const {
    return {HostKernel::scalar, lookups * static_cast<Index>(std::bit_width(entries_.size()))};
  }

 private:
  using Entry = std::pair<std::uint64_t, Index>;

  Index find_key(std::uint64_t key) const {
    const auto after = std::upper_bound(entries_.begin(), entries_.end(), Entry{key, INT64_MAX});
    return after != entries_.begin() && after[-1].first == key ? after[-1].second : -1;
  }

  std::vector<Entry> entries_;
};

// The list that is given as <stem>_tensor, <stem>_int64s or <stem>_floats.
Tensor encoder_list(const Attributes& attributes, const std::string& stem) {
  const auto list = [](const auto& values) { return Tensor::of({std::ssize(values)}, values); };
  if (attributes.has(stem + "_tensor")) return attributes.tensor(stem + "_tensor");
  if (attributes.has(stem + "_int64s")) return list(attributes.ints(stem + "_int64s"));
  if (attributes.has(stem + "_floats")) return list(attributes.floats(stem + "_floats"));
  if (attributes.has(stem + "_strings") || attributes.has("classes_strings"))
    unsupported("the element type string is not supported");
  fail("the ", stem, " are missing");
}

Prepared prepare_one_hot_encoder(const NodeView& node) {
  const Tensor categories = encoder_list(node.attributes(), "cats");
  const CategoryTable table(categories);
  const bool allows_unknown = node.attributes().flag("zeros", true);
  TensorType output{DType::float32, node.shape(0)};
  output.shape.push_back(categories.size());
  const Index count = node.type(0).size(), width = categories.size();
  const auto kernel = [=](const KernelArgs& args) {
    auto* values = reinterpret_cast<Index*>(args.scratch);
    cast_elements(args.inputs[0], 0, count, values);
    std::fill_n(args.out<float>(), count * width, 0.0F);
    for (Index i = 0; i < count; ++i) {
      const Index hot = table.find(values[i]);
      require(hot >= 0 || allows_unknown, "the category ", values[i], " is unknown");
      if (hot >= 0) args.out<float>()[i * width + hot] = 1;
    }
  };
  return {.outputs = {output},
          .kernel = kernel,
          .cost = {{HostKernel::copy, static_cast<Index>(output.byte_size())}, table.cost(count)},
          .scratch_bytes = count * sizeof(Index)};
}

Tensor default_label(const Attributes& attributes, DType dtype) {
  Tensor given = is_float(dtype) ? Tensor::scalar(attributes.real("default_float", -0.0F))
                                 : Tensor::scalar(attributes.integer("default_int64", -1));
  if (attributes.has("default_tensor")) given = attributes.tensor("default_tensor");
  require(given.size() == 1 && !is_half(given.dtype()) && !is_half(dtype),
          "the default must be one value of the values' type, which is no half type");
  Tensor label({dtype, {}});
  cast_elements(given, 0, 1, dtype, label.bytes());
  return label;
}

Prepared prepare_label_encoder(const NodeView& node) {
  const Tensor keys = encoder_list(node.attributes(), "keys"),
               values = encoder_list(node.attributes(), "values");
  require(keys.size() == values.size(), keys.size(), " keys do not fit ", values.size(), " values");
  check_type(node, 0, keys.dtype());
  const CategoryTable table(keys);
  const Tensor fallback = default_label(node.attributes(), values.dtype());
  const Index count = node.type(0).size(), size = element_size(values.dtype());
  const auto kernel = [=](const KernelArgs& args) {
    dispatch_number(keys.dtype(), [&]<typename T>(T) {
      for (Index i = 0; i < count; ++i) {
        const Index found = table.find(args.in<T>(0)[i]);
        move_bytes(args.out<std::byte>() + i * size,
                   found < 0 ? fallback.bytes() : values.bytes() + found * size, size);
      }
    });
  };
  return {.outputs = {{values.dtype(), node.shape(0)}}, .kernel = kernel, .cost = {table.cost(count)}};
}

}  // namespace

void register_encoders(Registry& registry) {
  registry.add({.name = "ai.onnx.ml::OneHotEncoder",
                .prepare = prepare_one_hot_encoder,
                .note = "Integer categories",
                .traits = {.numerics = {.exact_inputs = {0}}},
                .known_attributes = {"cats_strings"}});
  registry.add({.name = "ai.onnx.ml::LabelEncoder",
                .prepare = prepare_label_encoder,
                .note = "Numeric keys and values",
                .traits = {.numerics = {.exact_inputs = {0}}},
                .known_attributes = {"default_float", "default_int64", "default_string"}});
}

}  // namespace nnpa::ops
