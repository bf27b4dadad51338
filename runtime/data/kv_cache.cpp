#include "nnpa/runtime/data/kv_cache.hpp"

#include <cctype>
#include <set>
#include <unordered_map>

#include "nnpa/runtime/data/decoder_inputs.hpp"
#include "nnpa/runtime/data/input_shapes.hpp"
#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa {
namespace {

bool may_be_cache(const ValueInfo& input) {
  return is_float(input.dtype) && !input.has_default && input.shape && input.shape->size() >= 3 &&
         role_of(input) == DecoderInput::unknown;
}

/// What "past_key_values.3.key" and "present.3.key" have in common.
Strings stem_of(const std::string& name) {
  static const std::set<std::string> ignored = {"past", "present", "new",   "next",   "updated",
                                                "in",   "out",     "input", "output", "cache"};
  Strings words(1);
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) {
      words.back() += static_cast<char>(std::tolower(letter));
    } else {
      words.emplace_back();
    }
  }
  const Strings both = {"key", "values"};
  const auto prefix = std::ranges::search(words, both);
  words.erase(prefix.begin(), prefix.end());
  std::erase_if(words, [](const std::string& word) { return word.empty() || ignored.contains(word); });
  return words;
}

class CachePairs {
 public:
  explicit CachePairs(const Graph& graph) : graph_(graph) {
    for (const Node& node : graph.nodes) {
      for (const std::string& output : node.outputs) producers_[output] = &node;
    }
    for (const ValueInfo& input : graph.inputs) {
      if (may_be_cache(input)) candidates_.insert(input.name);
    }
  }

  /// By input. The graph decides where it can, since some exporters make the outputs' names up.
  std::map<std::string, std::string> find() const {
    std::map<std::string, std::string> pairs;
    std::multimap<Strings, std::string> unpaired;
    for (const ValueInfo& output : graph_.outputs) {
      const std::string input = continued_input(output.name);
      if (input.empty() || !pairs.emplace(input, output.name).second)
        unpaired.emplace(stem_of(output.name), output.name);
    }
    for (const std::string& input : candidates_) {
      if (const Strings stem = stem_of(input);
          unpaired.count(stem) == 1 && flows_into(input, unpaired.find(stem)->second))
        pairs.emplace(input, unpaired.find(stem)->second);
    }
    return pairs;
  }

 private:
  std::string before_casts(std::string value) const {
    for (auto node = producers_.find(value);
         node != producers_.end() && (node->second->op == "Cast" || node->second->op == "Identity") &&
         !node->second->inputs.empty();
         node = producers_.find(value))
      value = node->second->inputs[0];
    return value;
  }

  // Some exports give only the new tokens' keys and values, under the same names. Those are no cache.
  bool flows_into(const std::string& input, const std::string& output) const {
    std::set<std::string> seen{output};
    for (Strings pending{output}; !pending.empty() && !seen.contains(input);) {
      const auto producer = producers_.find(pending.back());
      pending.pop_back();
      if (producer == producers_.end() || producer->second->op == "Shape") continue;
      for (const std::string& value : values_read(*producer->second)) {
        if (seen.insert(value).second) pending.push_back(value);
      }
    }
    return seen.contains(input);
  }

  // A Concat continues its first input. An attention operator gives its caches after its result, in the order
  // in which it takes them.
  std::string continued_input(const std::string& output) const {
    const std::string value = before_casts(output);
    const auto producer = producers_.find(value);
    if (producer == producers_.end()) return "";
    const Node& node = *producer->second;
    Strings taken;
    for (const std::string& input : node.inputs) {
      if (candidates_.contains(before_casts(input))) taken.push_back(before_casts(input));
    }
    if (node.op == "Concat") return taken.size() == 1 ? taken[0] : "";
    const auto place = std::ranges::find(node.outputs, value) - node.outputs.begin() - 1;
    return node.op.ends_with("Attention") && place >= 0 && place < std::ssize(taken) ? taken[place] : "";
  }

  const Graph& graph_;
  std::unordered_map<std::string, const Node*> producers_;
  std::set<std::string> candidates_;
};

/// The axis along which a cache grows. A recurrent layer's state has none.
std::optional<std::size_t> token_axis(const std::vector<Dimension>& shape) {
  const auto mentions = [&](std::size_t axis, std::string_view word) {
    return shape[axis].size < 0 && shape[axis].symbol.find(word) != std::string::npos;
  };
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (mentions(axis, "past") || mentions(axis, "seq")) return axis;
  }
  for (const std::size_t axis : {shape.size() - 2, shape.size() - 1, shape.size() - 3}) {
    if (axis > 0 && shape[axis].size < 0 && !mentions(axis, "batch")) return axis;
  }
  return std::nullopt;
}

}  // namespace

StateBindings find_kv_cache(const Model& model, const GenerateOptions& sizes) {
  const std::map<std::string, std::string> pairs = CachePairs(model.graph()).find();
  const auto candidate = std::ranges::find_if(model.inputs(), may_be_cache);
  if (pairs.empty()) {
    const bool names_past =
        candidate != model.inputs().end() && candidate->name.find("past") != std::string::npos;
    unsupported("the model has no KV cache: ",
                names_past
                    ? text("no output continues the input '", candidate->name, "'")
                    : "no input is continued by an output, as past_key_values.0.key is by present.0.key",
                ". Export it with its cache, as optimum does with --task text-generation-with-past");
  }

  const std::map<std::string, Shape> shapes = choose_input_shapes(model, {}, sizes).by_name;
  StateBindings bindings;
  bool grows = false;
  for (const ValueInfo& input : model.inputs()) {
    if (role_of(input) == DecoderInput::mask && input.shape && input.shape->size() == 2)
      bindings.mask = input.name;
    if (!pairs.contains(input.name)) continue;
    Shape shape = shapes.at(input.name);
    if (const std::optional<std::size_t> axis = token_axis(*input.shape)) {
      shape[*axis] = 0;
      grows = true;
    }
    bindings.states.push_back({input.name, pairs.at(input.name), Tensor::zeros({input.dtype, shape})});
  }
  if (!grows) {
    const ValueInfo& first = find_input(model, bindings.states[0].input);
    unsupported("the model's cache has a fixed length: '", first.name, "' is ", first.describe(),
                ". Export it with an open dimension for the cached tokens");
  }
  return bindings;
}

}  // namespace nnpa
