#include "nnpa/runtime/plan/node_config.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <nlohmann/json.hpp>
#include <ranges>

#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/runtime/graph/messages.hpp"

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

  bool asks_for_symbolic() const { return modulus_ == 0 && bound_ == -1 && equal_ && !less_ && !greater_; }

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

  /// The constraints, without their indices.
  auto all() const { return std::views::values(constraints_); }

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

/// By ONNX's codes, from 1.
Strings mlir_type_names() {
  return {"f32", "ui8", "i8",  "ui16", "i16",  "i32",          "i64",          "string",
          "i1",  "f16", "f64", "ui32", "ui64", "complex<f32>", "complex<f64>", "bf16"};
}

class OperandConstraint {
 public:
  explicit OperandConstraint(const ConfigJson& value) {
    expect_object(value, "an operand's constraint", {"rank", "type", "dims"});
    if (value.contains("rank")) rank_ = SizeConstraint(value["rank"]);
    if (value.contains("type")) read_type(string_member(value, "type"));
    dims_ = {value, "dims"};
    is_empty_ = !value.contains("rank") && !value.contains("type") && !value.contains("dims");
  }

  bool needs_compiled() const {
    return is_empty_ || std::ranges::any_of(dims_.all(), &SizeConstraint::asks_for_symbolic);
  }
  const std::string& unknown_type() const { return unknown_type_; }

  bool holds(const TensorType& type) const {
    if (is_empty_) return true;
    return type.dtype != DType::undefined && dtype_.value_or(type.dtype) == type.dtype &&
           rank_.holds(type.rank()) && dims_.hold(type.shape);
  }

 private:
  void read_type(const std::string& name) {
    const Strings names = mlir_type_names();
    const auto found = std::ranges::find(names, name == "!onnx.String" ? "string" : name);
    dtype_ = found == names.end() ? DType::undefined : static_cast<DType>(found - names.begin() + 1);
    if (found == names.end())
      unknown_type_ = text("unknown element type '", name, "'", suggestion(name, names));
  }

  /// Written as {}, it fits any operand, even an absent one.
  bool is_empty_ = false;
  std::string unknown_type_;
  SizeConstraint rank_;
  std::optional<DType> dtype_;
  ByIndex<SizeConstraint> dims_;
};

NodePin read_rewrite(const ConfigJson& rewrite) {
  expect_object(rewrite, "'rewrite'", {"device", "quantize"});
  NodePin pin;
  std::string device = rewrite.contains("device") ? string_member(rewrite, "device") : "";
  for (char& letter : device) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (!device.empty()) {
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

ConfigRule read_rule(const ConfigJson& entry) {
  expect_object(entry, "the entry", {"pattern"});
  const ConfigJson& pattern = member(entry, "pattern");
  expect_object(pattern, "'pattern'", {"match", "rewrite"});
  const ConfigJson& match = member(pattern, "match");
  expect_object(match, "'match'", {"node_type", "onnx_node_name", "inputs", "outputs"});
  ConfigRule rule{NamePattern(string_member(match, "node_type"))};
  if (match.contains("onnx_node_name")) rule.name.emplace(string_member(match, "onnx_node_name"));
  const ByIndex<OperandConstraint> inputs(match, "inputs"), outputs(match, "outputs");
  rule.operands_fit = [inputs, outputs](ConfigRule::Operands in, ConfigRule::Operands out) {
    return inputs.hold(in) && outputs.hold(out);
  };
  rule.lists_operands = match.contains("inputs") && match.contains("outputs");
  for (const auto* operands : {&inputs, &outputs}) {
    for (const OperandConstraint& operand : operands->all()) {
      rule.needs_compiled_operands |= operand.needs_compiled();
      if (rule.unknown_type.empty()) rule.unknown_type = operand.unknown_type();
    }
  }
  rule.pin = read_rewrite(member(pattern, "rewrite"));
  return rule;
}

}  // namespace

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
  if (root.contains("compile_options")) config.compile_options.read(option_words(root["compile_options"]));
  if (!root.contains("nnpa_ops_config")) return config;
  require(root["nnpa_ops_config"].is_array(), "'nnpa_ops_config' must be an array");
  for (const ConfigJson& entry : root["nnpa_ops_config"])
    config.rules.push_back(
        at_place(text("nnpa_ops_config[", config.rules.size(), "]"), [&] { return read_rule(entry); }));
  return config;
}

}  // namespace nnpa::plan
