// Makes up input data that a model accepts, from what the graph does with each input.
#include <cctype>
#include <set>
#include <unordered_map>

#include "nnpa/runtime/data/categories.hpp"
#include "nnpa/runtime/data/input_shapes.hpp"
#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/hash.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa {
namespace {

/// What the nodes downstream of an integer input ask of its values.
struct Demands {
  /// If it is an index, it must be under this.
  std::int64_t bound = INT64_MAX;
  /// If it holds the lengths of sequences, how many steps they have.
  std::int64_t steps = 0;
  /// If it holds strings, those that the first encoder to get them knows.
  Strings categories;
};

class DemandFinder {
 public:
  DemandFinder(const Graph& graph, const std::map<std::string, Shape>& input_shapes) : shapes_(input_shapes) {
    index(graph);
  }

  Demands of(const std::string& input) const {
    Demands demands;
    // Each value, and whether it still holds the input's own numbers.
    std::vector<std::pair<std::string, bool>> pending = {{input, true}};
    std::set<std::pair<std::string, bool>> seen;
    while (!pending.empty()) {
      const auto [value, unchanged] = pending.back();
      pending.pop_back();
      if (!seen.emplace(value, unchanged).second || !readers_.contains(value)) continue;
      for (const auto& [node, slot] : readers_.at(value)) {
        const ops::Traits& traits = ops::traits_of(*node);
        if (const Strings known = categories_of(*node); !known.empty()) {
          if (demands.categories.empty()) demands.categories = known;
        } else if (const auto extent = indexed_extent(*node, slot)) {
          // After arithmetic, or into a tensor of unknown size, only zero is safe.
          const std::int64_t bound = unchanged ? std::max<std::int64_t>(*extent, 1) : 1;
          demands.bound = std::min(demands.bound, bound);
        } else if (traits.sequence_lengths == slot) {
          demands.steps = dimension(node->inputs[0], node->attributes.integer("layout", 0));
        } else if (carries_integers(traits.flow, slot)) {
          for (const std::string& output : node->outputs)
            pending.emplace_back(output, unchanged && ops::keeps_values(traits.flow));
        }
      }
    }
    return demands;
  }

 private:
  void index(const Graph& graph) {
    for (const auto& [name, tensor] : graph.initializers) shapes_.emplace(name, tensor.shape());
    for (const Node& node : graph.nodes) {
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (!node.inputs[i].empty()) readers_[node.inputs[i]].emplace_back(&node, i);
      }
      for (const auto& [name, value] : node.attributes.entries()) {
        if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&value)) index(**body);
        const auto* constant = std::get_if<Tensor>(&value);
        if (constant != nullptr && node.op == "Constant" && !node.outputs.empty())
          shapes_.emplace(node.outputs[0], constant->shape());
      }
      if (ops::traits_of(node).keeps_shape && !node.inputs.empty() && !node.outputs.empty() &&
          shapes_.contains(node.inputs[0])) {
        shapes_.emplace(node.outputs[0], shapes_.at(node.inputs[0]));
      }
    }
  }

  /// 1 if it is not known.
  std::int64_t dimension(const std::string& value, std::int64_t axis) const {
    const auto found = shapes_.find(value);
    if (found == shapes_.end()) return 1;
    const std::int64_t rank = std::ssize(found->second);
    return axis >= -rank && axis < rank ? found->second[normalize_axis(axis, rank)] : 1;
  }

  /// If the input in `slot` holds indices, the size of the axis that they index.
  std::optional<std::int64_t> indexed_extent(const Node& node, std::size_t slot) const {
    for (const ops::IndexInput& indices : ops::traits_of(node).indices) {
      if (indices.input != slot) continue;
      if (!indices.table) return 1;
      if (*indices.table < node.inputs.size())
        return dimension(node.inputs[*indices.table], node.attributes.integer("axis", 0));
    }
    return std::nullopt;
  }

  /// Whether the integers in `slot` are data for the output, and not a shape, an axis or the like.
  static bool carries_integers(ops::Flow flow, std::size_t slot) {
    return flow == ops::Flow::combines || flow == ops::Flow::joins || (ops::keeps_values(flow) && slot == 0);
  }

  std::map<std::string, Shape> shapes_;
  std::unordered_map<std::string, std::vector<std::pair<const Node*, std::size_t>>> readers_;
};

/// Gives element `index` from 64 random bits.
using ElementRule = std::function<double(std::int64_t index, std::uint64_t bits)>;

ElementRule constant_rule(double value) {
  return [value](std::int64_t, std::uint64_t) { return value; };
}

ElementRule uniform_integers(std::int64_t lowest, std::int64_t count) {
  return [=](std::int64_t, std::uint64_t bits) {
    return static_cast<double>(lowest + static_cast<std::int64_t>(bits % count));
  };
}

ElementRule choose_rule(const std::string& input, const TensorType& type, const DemandFinder& finder) {
  std::string name = input;

  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (name.find("mask") != std::string::npos || type.dtype == DType::boolean) return constant_rule(1);
  if (is_float(type.dtype))
    return [](std::int64_t, std::uint64_t bits) { return (static_cast<double>(bits >> 40) * 0x1p-23) - 1; };
  const Demands demands = finder.of(input);
  if (demands.steps > 0) return constant_rule(static_cast<double>(demands.steps));

  if (const int bits = sub_byte_bits(type.dtype); bits != 0)
    return uniform_integers(held_as(type.dtype) == DType::int8 ? -(1 << (bits - 1)) : 0, 1 << bits);
  const int value_bits = std::min(31, static_cast<int>(8 * element_size(type.dtype)) - 1);
  const std::int64_t bound = std::min(demands.bound, std::int64_t{1} << value_bits);
  if (name.find("position") != std::string::npos && type.rank() > 0)
    return [bound, length = type.shape.back()](std::int64_t index, std::uint64_t) {
      return static_cast<double>(index % length % bound);
    };
  if (demands.bound != INT64_MAX) return uniform_integers(0, bound);
  if (element_size(type.dtype) == 1) return uniform_integers(type.dtype == DType::int8 ? -128 : 0, 256);
  // It may be a size, a count or a divisor.
  return constant_rule(1);
}

Tensor generate_tensor(const TensorType& type, const ElementRule& rule, std::uint64_t seed) {
  return Tensor::deferred(type, [rule, seed](Tensor& tensor) {
    // Half types are drawn as floats, then rounded.
    Tensor drawn = is_half(tensor.dtype()) ? Tensor({DType::float32, tensor.shape()}) : tensor;
    dispatch(drawn.dtype(), [&]<typename T>(T) {
      T* cells = drawn.data<T>();
      for (std::int64_t i = 0; i < drawn.size(); ++i)
        cells[i] = static_cast<T>(rule(i, Hash().add(seed).add(i).value()));
    });
    if (is_half(tensor.dtype()))
      std::copy_n(convert_tensor(drawn, tensor.dtype()).bytes(), tensor.byte_size(), tensor.bytes());
  });
}

/// Without categories to choose from, every string is "0", which is also a number.
Tensor generate_strings(const Shape& shape, Strings categories, std::uint64_t seed) {
  if (categories.empty()) categories = {"0"};
  const Tensor choices = Tensor::of_strings({std::ssize(categories)}, categories);
  return Tensor::deferred({DType::string, shape}, [choices, seed](Tensor& tensor) {
    for (std::int64_t i = 0; i < tensor.size(); ++i)
      tensor.data<std::uint64_t>()[i] =
          choices.data<std::uint64_t>()[Hash().add(seed).add(i).value() % choices.size()];
  });
}

}  // namespace

std::vector<std::string> generate_inputs(Inputs& inputs, const Model& model, const GenerateOptions& options) {
  const std::map<std::string, Shape> shapes = choose_input_shapes(model, inputs, options).by_name;
  std::vector<std::string> generated;
  if (shapes.size() == inputs.size()) return generated;
  const DemandFinder finder(model.graph(), shapes);
  Hash seed = Hash().add(options.seed);
  for (const ValueInfo& input : model.inputs()) {
    // Stepping for every input keeps one's data the same whichever others are given.
    seed.add(1);
    if (!shapes.contains(input.name) || inputs.contains(input.name)) continue;
    at_place(text("the input '", input.name, "'"), [&] {
      require(input.dtype != DType::undefined, "it has no declared element type; give its data");
      const TensorType type{input.dtype, shapes.at(input.name)};
      inputs[input.name] = type.dtype == DType::string
                               ? generate_strings(type.shape, finder.of(input.name).categories, seed.value())
                               : generate_tensor(type, choose_rule(input.name, type, finder), seed.value());
    });
    generated.push_back(input.name);
  }
  return generated;
}

}  // namespace nnpa
