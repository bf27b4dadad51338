// A model as its file has it, before shapes are known.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "nnpa/runtime/graph/metadata.hpp"
#include "nnpa/runtime/graph/tensor.hpp"
#include "nnpa/runtime/graph/value_info.hpp"

namespace nnpa {

struct Graph;

using Ints = std::vector<std::int64_t>;
using Floats = std::vector<float>;
using Strings = std::vector<std::string>;

/// Stands for "the newest semantics" in nodes that the runtime makes itself.
inline constexpr int kLatestOpset = 1000;

class Attributes {
 public:
  using Value = std::variant<std::int64_t, float, std::string, Ints, Floats, Strings, Tensor,
                             std::shared_ptr<const Graph>>;
  using Entry = std::pair<std::string, Value>;

  Attributes();
  Attributes(std::initializer_list<Entry> entries);
  Attributes(const Attributes&);
  Attributes(Attributes&&) noexcept;
  Attributes& operator=(const Attributes&);
  Attributes& operator=(Attributes&&) noexcept;
  ~Attributes();

  void set(std::string_view name, Value value);
  void erase(std::string_view name);
  bool has(std::string_view name) const { return find(name) != nullptr; }
  const Value* find(std::string_view name) const;
  const std::vector<Entry>& entries() const { return entries_; }

  // Each fails on an attribute of another type and, where there is no fallback, on a missing one.
  std::int64_t integer(std::string_view name) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  bool flag(std::string_view name, bool fallback = false) const {
    return integer(name, fallback ? 1 : 0) != 0;
  }
  float real(std::string_view name) const;
  float real(std::string_view name, float fallback) const;
  std::string string(std::string_view name) const;
  std::string string(std::string_view name, std::string_view fallback) const;
  /// A missing list is empty.
  Ints ints(std::string_view name) const;
  Floats floats(std::string_view name) const;
  Strings strings(std::string_view name) const;
  const Tensor& tensor(std::string_view name) const;
  const Graph& graph(std::string_view name) const;

  /// Equal for equal attributes.
  std::uint64_t identity() const;

  /// From now on, notes which of the present attributes are looked up by name, here or in a later copy.
  void watch();
  /// The watched attributes that nothing has looked up.
  Strings unread() const;

 private:
  struct Reads;

  std::vector<Entry> entries_;
  std::shared_ptr<Reads> reads_;
};

struct Node {
  /// Never empty, and unique in a model.
  std::string name;
  std::string op;
  /// Empty for ONNX's own.
  std::string domain;
  /// The version of the domain that the model imports.
  int opset = kLatestOpset;
  /// An empty name is an absent optional operand.
  Strings inputs, outputs;
  Attributes attributes;
};

/// Nodes are in topological order, and no value's name is defined twice in a model, subgraphs included.
/// Local functions are already inlined.
struct Graph {
  std::vector<ValueInfo> inputs, outputs;
  std::map<std::string, Tensor> initializers;
  std::vector<Node> nodes;
  /// What the reader passed over, in this graph and its subgraphs. Only a model's main graph has any.
  Strings warnings;
  /// Why the first weight that is absent could not be read. Only timing mode can run such a model.
  std::string why_weights_are_absent;
  /// Only a model's main graph has any.
  ModelMetadata metadata;
};

/// The values that a node reads: its inputs, and what its subgraphs take from outside.
Strings values_read(const Node& node);

}  // namespace nnpa
