#include "nnpa/runtime/session/config_file.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/plan/compiled_names.hpp"
#include "nnpa/runtime/plan/node_config.hpp"
#include "nnpa/sim/settings/config.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

plan::CompileOptions compile_options_of(const SessionOptions& options) {
  if (options.config_file.empty()) return {};
  return plan::NodeConfig::load(options.config_file).compile_options;
}

/// "z16" or "z17", from a device's settings.
std::string generation_among(const std::vector<std::pair<std::string, std::string>>& settings) {
  for (auto [key, value] : settings) {
    std::erase(value, '"');
    if (key == "architecture.generation") return value;
  }
  return "";
}

void apply_machine(const plan::CompileOptions& file, SessionOptions& options, Strings& warnings) {
  const std::string machine = file.machine();
  if (machine.empty()) {
    if (!file.march.empty())
      warnings.push_back(
          text("the config file's -march=", file.march, " is ignored: it is neither z16 nor z17"));
    return;
  }
  if (!options.device_is_chosen && options.device == SessionOptions().device) options.device = machine;
  std::string generation;
  try {
    generation = generation_among(sim::Config::load(options.device, options.settings).values());
  } catch (const sim::ConfigError& error) {
    fail(error.what());
  }
  if (generation != machine) {
    warnings.push_back(text("the config file compiles for ", machine,
                            " (-march), but the chosen device is a ", generation,
                            "; the model is compiled for that device instead"));
  }
}

Strings compile_words(const Report& report, const SessionOptions& options) {
  Strings words;
  if (const std::string generation = generation_among(report.device_settings); !generation.empty())
    words.push_back("-march=" + generation);
  // Without an accelerator the compiler makes other code than for operations that are pinned to the CPU.
  if (options.stack != StackKind::nnpa_sim && report.placement == Placement::host)
    words.emplace_back("-maccel=NONE");
  if (!options.shape_information.empty()) words.push_back("--shapeInformation=" + options.shape_information);
  if (!options.quantization) return words;
  words.push_back("--nnpa-quant-dynamic=" + to_text(*options.quantization));
  const Strings& types = options.quantization->op_types;
  if (types != Quantization().op_types) words.push_back("--nnpa-quant-op-types=" + joined(types, ","));
  return words;
}

std::string rule_text(const std::string& op, const std::string& name_pattern, const NodePin& pin) {
  return text("\n", R"(    {"pattern": {"match": {"node_type": )", traces::json_string("onnx." + op),
              R"(, "onnx_node_name": )", traces::json_string(name_pattern), R"(}, "rewrite": {"device": )",
              !pin.on_device          ? R"("")"
              : pin.on_device == true ? R"("nnpa")"
                                      : R"("cpu")",
              !pin.quantize          ? ""
              : pin.quantize == true ? R"(, "quantize": true)"
                                     : R"(, "quantize": false)",
              "}}}");
}

/// Whether the placer shared the node's operations between the units. A pin would put them all on one.
bool was_split_by_choice(const Report& report, const SessionOptions& options, const NodeReport& node) {
  const auto given = options.pins.find(node.name);
  if (given != options.pins.end() && given->second.on_device) return false;
  const auto on_device = std::ranges::count(node.operations, "nnpa", &NodeReport::Operation::unit);
  if (on_device == 0 || on_device == std::ssize(node.operations)) return false;
  if (std::ranges::any_of(node.operations,
                          [](const auto& piece) { return piece.pinned_to_device.has_value(); }))
    return false;
  // Even with `device` placement, the range of a quantized operand is found where that is faster.
  return report.placement == Placement::automatic || node.precision == "s8";
}

Strings rules_for_nodes(const Report& report, const SessionOptions& options) {
  const bool quantizes = options.quantization.has_value();
  std::set<std::string_view> split;
  for (const NodeReport& node : report.nodes) {
    if (was_split_by_choice(report, options, node)) split.insert(node.name);
  }
  const Strings quantizable = Quantization().op_types;
  Strings rules;
  for (const NodeReport& node : report.nodes) {
    if (node.unit == "folded") continue;
    NodePin pin;
    if (!split.contains(node.name) && !split.contains(node.fused_into)) pin.on_device = node.unit == "nnpa";
    if ((quantizes || node.precision == "s8") && std::ranges::count(quantizable, node.op) != 0)
      pin.quantize = node.precision == "s8";
    rules.push_back(rule_text(node.op, plan::literal_pattern(node.name), pin));
  }
  return rules;
}

/// As in the compiler's own files, an operation that it leaves on the CPU by its own rules has no entry. A
/// pin would also turn off the rewrites that it tries on the way, such as a Conv's explicit Pad.
Strings rules_for_compiler(const Report& report, bool quantizes) {
  Strings rules;
  for (const NodeReport& node : report.nodes) {
    // One of the compiler's operations may be placed in pieces, as a Conv on the device after a Pad on the
    // host.
    std::map<std::pair<std::string, std::string>, NodePin> pins;
    for (const NodeReport::Operation& piece : node.operations) {
      if (piece.unit != "nnpa" && piece.pinned_to_device != false && report.placement != Placement::host)
        continue;
      NodePin& pin = pins[{piece.op, piece.renamed ? plan::made_up_name_pattern(piece.name)
                                                   : plan::literal_pattern(piece.name)}];
      pin.on_device = pin.on_device == true || piece.unit == "nnpa";
      if (quantizes && (piece.op == "MatMul" || piece.op == "Gemm"))
        pin.quantize = pin.quantize == true || piece.precision == "s8";
    }
    for (const auto& [operation, pin] : pins)
      rules.push_back(rule_text(operation.first, operation.second, pin));
  }
  return rules;
}

}  // namespace

std::vector<std::string> apply_compile_options(SessionOptions& options) {
  const plan::CompileOptions file = compile_options_of(options);
  Strings warnings;
  apply_machine(file, options, warnings);
  if (file.maccel == "NONE" && options.placement == Placement::automatic) options.placement = Placement::host;
  if (options.shape_information.empty()) {
    options.shape_information = file.shape_information;
    if (!file.shape_information.empty())
      at_place(options.config_file, [&] { check_shape_information(file.shape_information); });
  } else if (!file.shape_information.empty() && file.shape_information != options.shape_information) {
    warnings.push_back(text("the config file's --shapeInformation=", file.shape_information,
                            " gives way to the chosen ", options.shape_information));
  }
  if (!options.quantization)
    options.quantization = at_place(options.config_file, [&] { return file.quantization(options.stack); });
  // Flags that were given beside the file have had their own warnings.
  if (!options.quantization || !file.quantization_schemes.empty()) {
    for (const std::string& warning :
         at_place(options.config_file, [&] { return file.quantization_warnings(options.stack); }))
      warnings.push_back("in the config file, " + warning);
  }
  return warnings;
}

std::vector<std::string> apply_quantization_flags(SessionOptions& options,
                                                  const std::vector<std::string>& words) {
  if (words.empty()) return {};
  const bool is_ours = options.stack == StackKind::nnpa_sim;
  plan::CompileOptions flags = is_ours ? plan::CompileOptions() : compile_options_of(options);
  flags.read(words);
  if (is_ours) {
    // Only the last of each flag counts, but a mistake in an earlier one is still a mistake.
    for (const std::string& scheme : flags.quantization_schemes) parse_quantization(scheme);
    for (const std::string& types : flags.quantized_types) parse_quantization("", types);
    // On our own stack, naming the operators is enough to turn quantization on.
    if (flags.quantization_schemes.empty()) {
      if (flags.quantized_types.empty() || flags.quantized_types.back().empty()) return {};
      flags.quantization_schemes.emplace_back();
    }
  }
  options.quantization = flags.quantization(options.stack);
  return flags.quantization_warnings(options.stack);
}

std::string config_file_text(const Report& report, const SessionOptions& options) {
  SessionOptions used = options;
  apply_compile_options(used);
  const Strings rules = used.stack == StackKind::nnpa_sim
                            ? rules_for_nodes(report, used)
                            : rules_for_compiler(report, used.quantization.has_value());
  return text("{\n  \"schema\": ", plan::NodeConfig::kSchema, ",\n", R"(  "compile_options": )",
              traces::json_strings(compile_words(report, used)), ",\n", R"(  "nnpa_ops_config": [)",
              joined(rules, ","), "\n  ]\n}\n");
}

}  // namespace nnpa
