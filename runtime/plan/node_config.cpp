#include "nnpa/runtime/plan/node_config.hpp"

#include <charconv>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"

namespace nnpa::plan {
namespace {

using ConfigJson = nlohmann::json;

std::int64_t config_integer(std::string_view digits) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  require(error == std::errc() && end == digits.end(), "'", digits, "' is not an integer");
  return number;
}

/// As "3", ">=2" or "%64==0". The default one always holds.
class SizeConstraint {
 public:
  SizeConstraint() = default;
  explicit SizeConstraint(const ConfigJson& value) {
    require(value.is_string() || value.is_number_integer(), R"(a constraint must be a string such as ">=2")");
    std::string rule = value.is_string() ? value.get<std::string>() : value.dump();
    std::erase(rule, ' ');
    if (rule.starts_with('%')) {
      const std::size_t end = std::min(rule.find_first_of("=!<>"), rule.size());
      modulus_ = config_integer(rule.substr(1, end - 1));
      require(modulus_ > 0, "the modulus in '", rule, "' must be positive");
      rule.erase(0, end);
    }
    const std::string relation = rule.substr(0, rule.find_first_not_of("=!<>"));
    less_ = relation == "<" || relation == "<=" || relation == "!=";
    greater_ = relation == ">" || relation == ">=" || relation == "!=";
    equal_ = relation.empty() || relation == "==" || relation == "<=" || relation == ">=";
    require(less_ || greater_ || equal_, "'", relation, "' is not a comparison");
    bound_ = config_integer(rule.substr(relation.size()));
  }

  bool holds(std::int64_t size) const {
    if (modulus_ != 0) size %= modulus_;
    if (size == bound_) return equal_;
    return size < bound_ ? less_ : greater_;
  }

 private:
  std::int64_t modulus_ = 0, bound_ = 0;
  bool less_ = true, equal_ = true, greater_ = true;
};

/// Keys that start with an underscore are comments.
void expect_object(const ConfigJson& value, std::string_view what, const Strings& keys = {}) {
  require(value.is_object(), what, " must be an object");
  for (const auto& entry : value.items()) {
    if (!keys.empty() && !entry.key().starts_with('_') && std::ranges::find(keys, entry.key()) == keys.end())
      fail("unknown key '", entry.key(), "' in ", what, suggestion(entry.key(), keys));
  }
}

const ConfigJson& member(const ConfigJson& object, std::string_view key) {
  require(object.contains(key), "'", key, "' is missing");
  return object[key];
}

std::string string_member(const ConfigJson& object, const std::string& key) {
  require(member(object, key).is_string(), "'", key, "' must be a string");
  return object[key].get<std::string>();
}

/// An object whose keys are indices; a negative one counts from the end.
template <typename Constraint>
class ByIndex {
 public:
  ByIndex() = default;
  ByIndex(const ConfigJson& parent, const std::string& key) {
    if (!parent.contains(key)) return;
    expect_object(parent[key], text("'", key, "'"));
    for (const auto& entry : parent[key].items()) {
      if (!entry.key().starts_with('_'))
        constraints_.emplace_back(config_integer(entry.key()), Constraint(entry.value()));
    }
  }

  template <typename Items>
  bool hold(const Items& items) const {
    return std::ranges::all_of(constraints_, [&](const auto& entry) {
      const std::int64_t index = entry.first < 0 ? entry.first + std::ssize(items) : entry.first;
      return index >= 0 && index < std::ssize(items) && entry.second.holds(items[index]);
    });
  }

 private:
  std::vector<std::pair<std::int64_t, Constraint>> constraints_;
};

DType dtype_from_mlir(const std::string& name) {
  // By ONNX's codes, from 1.
  const Strings names = {"f32", "ui8", "i8",  "ui16", "i16",  "i32",          "i64",          "string",
                         "i1",  "f16", "f64", "ui32", "ui64", "complex<f32>", "complex<f64>", "bf16"};
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) fail("unknown element type '", name, "'", suggestion(name, names));
  return static_cast<DType>(found - names.begin() + 1);
}

class OperandConstraint {
 public:
  explicit OperandConstraint(const ConfigJson& value) {
    expect_object(value, "an operand's constraint", {"rank", "type", "dims"});
    if (value.contains("rank")) rank_ = SizeConstraint(value["rank"]);
    if (value.contains("type")) dtype_ = dtype_from_mlir(string_member(value, "type"));
    dims_ = {value, "dims"};
  }

  bool holds(const TensorType& type) const {
    return type.dtype != DType::undefined && dtype_.value_or(type.dtype) == type.dtype &&
           rank_.holds(type.rank()) && dims_.hold(type.shape);
  }

 private:
  SizeConstraint rank_;
  std::optional<DType> dtype_;
  ByIndex<SizeConstraint> dims_;
};

NodePin read_rewrite(const ConfigJson& rewrite) {
  expect_object(rewrite, "'rewrite'", {"device", "quantize"});
  NodePin pin;
  if (const std::string device = rewrite.contains("device") ? string_member(rewrite, "device") : "";
      !device.empty()) {
    if (device != "cpu" && device != "nnpa")
      fail("unknown device '", device, "'", suggestion(device, {"cpu", "nnpa"}));
    pin.on_device = device == "nnpa";
  }
  if (rewrite.contains("quantize")) {
    require(rewrite["quantize"].is_boolean(), "'quantize' must be true or false, without quotes");
    pin.quantize = rewrite["quantize"].get<bool>();
  }
  return pin;
}

Strings option_words(const ConfigJson& options) {
  require(options.is_array(), "'compile_options' must be an array");
  require(std::ranges::all_of(options, &ConfigJson::is_string), "'compile_options' must hold strings");
  return options.get<Strings>();
}

ConfigJson parse_config_json(std::string_view json) {
  require(!json.starts_with("\xFF\xFE") && !json.starts_with("\xFE\xFF"),
          "the file is UTF-16; save it as UTF-8");
  try {
    return ConfigJson::parse(json, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const ConfigJson::exception& error) {
    const std::string_view message = error.what();
    fail("not valid JSON:", message.substr(message.find(']') + 1));
  }
}

}  // namespace

struct NodeConfig::Rule {
  NamePattern type;
  std::optional<NamePattern> name;
  ByIndex<OperandConstraint> inputs, outputs;
  NodePin pin;

  bool fits(const Node& node) const {
    // The type goes first, so that a costly name pattern is tried only where its answer matters.
    return type.matches("onnx." + node.op) && (!name || name->matches(node.name));
  }

  static Rule read(const ConfigJson& entry) {
    expect_object(entry, "the entry", {"pattern"});
    const ConfigJson& pattern = member(entry, "pattern");
    expect_object(pattern, "'pattern'", {"match", "rewrite"});
    const ConfigJson& match = member(pattern, "match");
    expect_object(match, "'match'", {"node_type", "onnx_node_name", "inputs", "outputs"});
    Rule rule{NamePattern(string_member(match, "node_type"))};
    if (match.contains("onnx_node_name")) {
      if (const std::string name = string_member(match, "onnx_node_name"); !name.empty())
        rule.name.emplace(name);
    }
    rule.inputs = {match, "inputs"};
    rule.outputs = {match, "outputs"};
    rule.pin = read_rewrite(member(pattern, "rewrite"));
    return rule;
  }
};

// A saved file has a rule for every node, so trying each rule on each node would take quadratic time.
struct NodeConfig::Rules {
  std::vector<Rule> in_order;
  std::unordered_map<std::string, std::vector<std::size_t>> by_name;
  std::vector<std::size_t> for_any_name;

  void add(Rule rule) {
    const std::string* name = rule.name ? rule.name->literal() : nullptr;
    (name != nullptr ? by_name[*name] : for_any_name).push_back(in_order.size());
    in_order.push_back(std::move(rule));
  }

  bool fits(std::size_t place, const Node& node) const {
    try {
      return in_order[place].fits(node);
    } catch (const Error& error) {
      fail("nnpa_ops_config[", place, "] of the configuration file, at node '", node.name,
           "': ", error.what());
    }
  }

  /// The places of the rules that may fit the node, in order.
  std::vector<std::size_t> candidates(const Node& node) const {
    const auto named = by_name.find(node.name);
    if (named == by_name.end()) return for_any_name;
    std::vector<std::size_t> places;
    std::ranges::merge(named->second, for_any_name, std::back_inserter(places));
    return places;
  }
};

NodeConfig NodeConfig::load(const std::string& path) {
  const InputFile file(path);
  return at_place(path, [&] {
    const std::string kind = file.foreign_kind();
    require(kind.empty() || kind == "text", "not a JSON configuration: the file is ", kind);
    return parse(file.head(file.size()));
  });
}

NodeConfig NodeConfig::parse(std::string_view json) {
  const ConfigJson root = parse_config_json(json);
  expect_object(root, "the configuration", {"schema", "compile_options", "nnpa_ops_config"});
  require(!root.contains("schema") || root["schema"] == kSchema, "'schema' must be ", kSchema,
          ", the one that this version reads");
  NodeConfig config;
  if (root.contains("compile_options")) config.compile_options_.read(option_words(root["compile_options"]));
  if (!root.contains("nnpa_ops_config")) return config;
  require(root["nnpa_ops_config"].is_array(), "'nnpa_ops_config' must be an array");
  auto rules = std::make_shared<Rules>();
  for (const ConfigJson& entry : root["nnpa_ops_config"])
    rules->add(
        at_place(text("nnpa_ops_config[", rules->in_order.size(), "]"), [&] { return Rule::read(entry); }));
  config.rules_ = std::move(rules);
  return config;
}

NodePin NodeConfig::match(const Node& node, std::span<const TensorType> inputs,
                          std::span<const TensorType> outputs) const {
  if (!rules_) return {};
  for (const std::size_t place : rules_->candidates(node)) {
    const Rule& rule = rules_->in_order[place];
    if (rules_->fits(place, node) && rule.inputs.hold(inputs) && rule.outputs.hold(outputs)) return rule.pin;
  }
  return {};
}

Strings NodeConfig::unmatched_names(std::span<const Node* const> nodes) const {
  if (!rules_) return {};
  const std::vector<Rule>& rules = rules_->in_order;
  std::vector<bool> fitted(rules.size());
  for (const Node* node : nodes) {
    for (const std::size_t place : rules_->candidates(*node)) {
      if (rules[place].name && !fitted[place]) fitted[place] = rules_->fits(place, *node);
    }
  }
  Strings warnings;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (rules[i].name && !fitted[i])
      warnings.push_back(
          text("nnpa_ops_config[", i, "] of the configuration file matches no node's name and type"));
  }
  return warnings;
}

}  // namespace nnpa::plan
