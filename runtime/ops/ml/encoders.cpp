// OneHotEncoder, LabelEncoder and CategoryMapper.
#include "nnpa/runtime/ops/elementwise/cast.hpp"
#include "nnpa/runtime/ops/indexing/sort_keys.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

// Strings are looked up by their handles.
template <typename Visit>
void dispatch_category(DType dtype, Visit&& visit) {
  dispatch_number(dtype == DType::string ? DType::uint64 : dtype, visit);
}

// Finds a value's position in a list. NaN finds NaN, and of equal entries the last counts.
class CategoryTable {
 public:
  explicit CategoryTable(const Tensor& categories) : categories_(categories) {
    dispatch_category(categories.dtype(), [&]<typename T>(T) {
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

  /// Keeps the handles of strings valid.
  Tensor categories_;
  std::vector<Entry> entries_;
};

Tensor string_list(const Strings& words) { return Tensor::of_strings({std::ssize(words)}, words); }

// The list that is given as <stem>_tensor, <stem>_strings, <stem>_int64s or <stem>_floats.
Tensor encoder_list(const Attributes& attributes, const std::string& stem) {
  const auto list = [](const auto& values) { return Tensor::of({std::ssize(values)}, values); };
  if (attributes.has(stem + "_tensor")) return attributes.tensor(stem + "_tensor");
  if (const Strings words = attributes.strings(stem + "_strings"); !words.empty()) return string_list(words);
  if (attributes.has(stem + "_int64s")) return list(attributes.ints(stem + "_int64s"));
  if (attributes.has(stem + "_floats")) return list(attributes.floats(stem + "_floats"));
  fail("the ", stem, " are missing");
}

Prepared prepare_one_hot_encoder(const NodeView& node) {
  const Tensor categories = encoder_list(node.attributes(), "cats");
  const CategoryTable table(categories);
  const bool of_strings = categories.dtype() == DType::string;
  require(of_strings == (node.dtype(0) == DType::string), "its categories are ",
          dtype_name(categories.dtype()), ", and its input is ", dtype_name(node.dtype(0)));
  const bool allows_unknown = node.attributes().flag("zeros", true);
  TensorType output{DType::float32, node.shape(0)};
  output.shape.push_back(categories.size());
  const Index count = node.type(0).size(), width = categories.size();
  const auto kernel = [=](const KernelArgs& args) {
    auto* values = reinterpret_cast<Index*>(args.scratch);
    if (!of_strings) cast_elements(args.inputs[0], 0, count, values);
    std::fill_n(args.out<float>(), count * width, 0.0F);
    for (Index i = 0; i < count; ++i) {
      const Index hot = of_strings ? table.find(args.in<std::uint64_t>(0)[i]) : table.find(values[i]);
      if (hot < 0 && !allows_unknown) {
        fail("the category ", of_strings ? text("'", args.inputs[0].strings()[i], "'") : text(values[i]),
             " is unknown (element ", i, ")");
      }
      if (hot >= 0) args.out<float>()[i * width + hot] = 1;
    }
  };
  return {.outputs = {output},
          .kernel = kernel,
          .cost = {{HostKernel::copy, static_cast<Index>(output.byte_size())}, table.cost(count)},
          .scratch_bytes = count * sizeof(Index)};
}

Tensor default_label(const Attributes& attributes, DType dtype) {
  if (dtype == DType::string) {
    const Tensor given = attributes.has("default_tensor")
                             ? attributes.tensor("default_tensor")
                             : Tensor::of_strings({}, {attributes.string("default_string", "_Unused")});
    require(given.size() == 1 && given.dtype() == dtype, "the default must be one string");
    return given;
  }
  Tensor given = is_float(dtype) ? Tensor::scalar(attributes.real("default_float", -0.0F))
                                 : Tensor::scalar(attributes.integer("default_int64", -1));
  if (attributes.has("default_tensor")) given = attributes.tensor("default_tensor");
  require(given.size() == 1 && !is_half(given.dtype()) && !is_half(dtype),
          "the default must be one value of the values' type, which is no half type");
  Tensor label({dtype, {}});
  cast_elements(given, 0, 1, dtype, label.bytes());
  return label;
}

Prepared prepare_look_up(const NodeView& node, const Tensor& keys, const Tensor& values) {
  require(keys.size() == values.size(), keys.size(), " keys do not fit ", values.size(), " values");
  check_type(node, 0, keys.dtype());
  const CategoryTable table(keys);
  const Tensor fallback = default_label(node.attributes(), values.dtype());
  const Index count = node.type(0).size(), size = element_size(values.dtype());
  const auto kernel = [=](const KernelArgs& args) {
    dispatch_category(keys.dtype(), [&]<typename T>(T) {
      for (Index i = 0; i < count; ++i) {
        const Index found = table.find(args.in<T>(0)[i]);
        move_bytes(args.out<std::byte>() + i * size,
                   found < 0 ? fallback.bytes() : values.bytes() + found * size, size);
      }
    });
  };
  return {.outputs = {{values.dtype(), node.shape(0)}}, .kernel = kernel, .cost = {table.cost(count)}};
}

// These map either way, as the input's type asks.
Prepared prepare_two_way(const NodeView& node, const Strings& words, const Ints& numbers) {
  const Tensor strings = string_list(words), integers = Tensor::of({std::ssize(numbers)}, numbers);
  return node.dtype(0) == DType::string ? prepare_look_up(node, strings, integers)
                                        : prepare_look_up(node, integers, strings);
}

Prepared prepare_label_encoder(const NodeView& node) {
  const Attributes& attributes = node.attributes();
  if (!attributes.has("classes_strings"))
    return prepare_look_up(node, encoder_list(attributes, "keys"), encoder_list(attributes, "values"));
  const Strings classes = attributes.strings("classes_strings");
  return prepare_two_way(node, classes, all_axes(std::ssize(classes)));
}

Prepared prepare_category_mapper(const NodeView& node) {
  return prepare_two_way(node, node.attributes().strings("cats_strings"),
                         node.attributes().ints("cats_int64s"));
}

}  // namespace

void register_encoders(Registry& registry) {
  registry.add({.name = "ai.onnx.ml::OneHotEncoder",
                .prepare = prepare_one_hot_encoder,
                .traits = {.numerics = {.exact_inputs = {0}}},
                .known_attributes = {"cats_int64s"}});
  registry.add({.name = "ai.onnx.ml::LabelEncoder",
                .prepare = prepare_label_encoder,
                .traits = {.numerics = {.exact_inputs = {0}}},
                .known_attributes = {"default_float", "default_int64", "default_string"}});
  registry.add({.name = "ai.onnx.ml::CategoryMapper",
                .prepare = prepare_category_mapper,
                .traits = {.numerics = {.exact_inputs = {0}}},
                .known_attributes = {"default_int64", "default_string"}});
}

}  // namespace nnpa::ops
