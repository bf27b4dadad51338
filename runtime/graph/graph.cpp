#include "nnpa/runtime/graph/graph.hpp"

#include <atomic>
#include <set>

#include "nnpa/runtime/graph/hash.hpp"

namespace nnpa {
namespace {

template <typename T>
const T& attribute_as(const Attributes& attributes, std::string_view name) {
  const Attributes::Value* value = attributes.find(name);
  require(value != nullptr, "the attribute '", name, "' is missing");
  require(std::holds_alternative<T>(*value), "the attribute '", name, "' has the wrong type");
  return std::get<T>(*value);
}

template <typename T>
T attribute_or(const Attributes& attributes, std::string_view name, const T& fallback = {}) {
  return attributes.has(name) ? attribute_as<T>(attributes, name) : fallback;
}

struct AttributeHasher {
  Hash& hash;

  void operator()(std::int64_t value) const { hash.add(value); }
  void operator()(float value) const { hash.add(&value, sizeof value); }
  void operator()(const std::string& value) const { hash.add(value); }
  void operator()(const Tensor& value) const { hash.add(value.identity()); }
  void operator()(const std::shared_ptr<const Graph>& value) const {
    hash.add(reinterpret_cast<std::uintptr_t>(value.get()));
  }
  template <typename T>
  void operator()(const std::vector<T>& values) const {
    hash.add(values.size());
    for (const T& value : values) (*this)(value);
  }
};

void add_captured_values(const Graph& graph, Strings& captured) {
  std::set<std::string> seen;
  const auto read = [&](const std::string& name) {
    if (seen.insert(name).second) captured.push_back(name);
  };
  for (const ValueInfo& input : graph.inputs) seen.insert(input.name);
  for (const auto& initializer : graph.initializers) seen.insert(initializer.first);
  for (const Node& node : graph.nodes) {
    for (const std::string& name : values_read(node)) read(name);
    seen.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const ValueInfo& output : graph.outputs) read(output.name);
}

}  // namespace

// The flags are atomic because a kernel may keep a copy of its attributes, and run on several threads.
struct Attributes::Reads {
  std::map<std::string, std::atomic<bool>, std::less<>> by_name;
};

Attributes::Attributes() = default;
Attributes::Attributes(std::initializer_list<Entry> entries) : entries_(entries) {}
Attributes::Attributes(const Attributes&) = default;
Attributes::Attributes(Attributes&&) noexcept = default;
Attributes& Attributes::operator=(const Attributes&) = default;
Attributes& Attributes::operator=(Attributes&&) noexcept = default;
Attributes::~Attributes() = default;

void Attributes::set(std::string_view name, Value value) {
  erase(name);
  entries_.emplace_back(name, std::move(value));
}

void Attributes::erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

const Attributes::Value* Attributes::find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.first != name) continue;
    if (reads_) {
      if (const auto read = reads_->by_name.find(name); read != reads_->by_name.end()) read->second = true;
    }
    return &entry.second;
  }
  return nullptr;
}

void Attributes::watch() {
  reads_ = entries_.empty() ? nullptr : std::make_shared<Reads>();
  for (const Entry& entry : entries_) reads_->by_name[entry.first] = false;
}

Strings Attributes::unread() const {
  Strings names;
  if (!reads_) return names;
  for (const auto& [name, read] : reads_->by_name) {
    if (!read) names.push_back(name);
  }
  return names;
}

std::int64_t Attributes::integer(std::string_view name) const {
  return attribute_as<std::int64_t>(*this, name);
}
std::int64_t Attributes::integer(std::string_view name, std::int64_t fallback) const {
  return attribute_or(*this, name, fallback);
}
float Attributes::real(std::string_view name) const { return attribute_as<float>(*this, name); }
float Attributes::real(std::string_view name, float fallback) const {
  return attribute_or(*this, name, fallback);
}
std::string Attributes::string(std::string_view name) const { return attribute_as<std::string>(*this, name); }
std::string Attributes::string(std::string_view name, std::string_view fallback) const {
  return attribute_or(*this, name, std::string(fallback));
}
Ints Attributes::ints(std::string_view name) const { return attribute_or<Ints>(*this, name); }
Floats Attributes::floats(std::string_view name) const { return attribute_or<Floats>(*this, name); }
Strings Attributes::strings(std::string_view name) const { return attribute_or<Strings>(*this, name); }
const Tensor& Attributes::tensor(std::string_view name) const { return attribute_as<Tensor>(*this, name); }
const Graph& Attributes::graph(std::string_view name) const {
  return *attribute_as<std::shared_ptr<const Graph>>(*this, name);
}

std::uint64_t Attributes::identity() const {
  Hash hash;
  for (const auto& [name, value] : entries_) std::visit(AttributeHasher{hash.add(name)}, value);
  return hash.value();
}

Strings values_read(const Node& node) {
  Strings names = node.inputs;
  std::erase(names, "");
  for (const auto& entry : node.attributes.entries()) {
    if (const auto* graph = std::get_if<std::shared_ptr<const Graph>>(&entry.second))
      add_captured_values(**graph, names);
  }
  return names;
}

std::string ValueInfo::describe() const {
  if (!container.empty()) return container;
  if (!shape) return dtype_name(dtype) + "[...]";
  std::string dims;
  for (const Dimension& dim : *shape) {
    if (!dims.empty()) dims += ", ";
    dims += dim.size >= 0 ? std::to_string(dim.size) : (dim.symbol.empty() ? "?" : dim.symbol);
  }
  return text(dtype_name(dtype), "[", dims, "]");
}

}  // namespace nnpa
