#include "nnpa/runtime/session/config_file.hpp"

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/graph/shape_information.hpp"
#include "nnpa/runtime/plan/node_config.hpp"
#include "nnpa/sim/settings/config.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

plan::CompileOptions compile_options_of(const SessionOptions& options) {
  if (options.config_file.empty()) return {};
  return plan::NodeConfig::load(options.config_file).compile_options();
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

}  // namespace

std::vector<std::string> apply_compile_options(SessionOptions& options) {
  const plan::CompileOptions file = compile_options_of(options);
  Strings warnings;
  apply_machine(file, options, warnings);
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
  std::optional<Quantization> quantization = options.quantization;
  if (!quantization && !options.config_file.empty())
    quantization = plan::NodeConfig::load(options.config_file).quantization();
  const Strings quantizable = Quantization().op_types;
  Strings patterns;
  for (const NodeReport& node : report.nodes) {
    if (node.unit == "folded") continue;
    std::string rewrite = node.unit == "nnpa" ? R"("device": "nnpa")" : R"("device": "cpu")";
    if ((quantization || node.precision == "s8") &&
        std::ranges::find(quantizable, node.op) != quantizable.end())
      rewrite += node.precision == "s8" ? R"(, "quantize": true)" : R"(, "quantize": false)";
    patterns.push_back(text("\n", R"(    {"pattern": {"match": {"node_type": )",
                            traces::json_string("onnx." + node.op), R"(, "onnx_node_name": )",
                            traces::json_string(plan::literal_pattern(node.name)), R"(}, "rewrite": {)",
                            rewrite, "}}}"));
  }
  std::string json = text("{\n  \"schema\": ", plan::NodeConfig::kSchema, ",\n");
  if (quantization)
    json += text(R"(  "compile_options": ["--nnpa-quant-dynamic=)", to_text(*quantization), "\"],\n");
  return text(json, R"(  "nnpa_ops_config": [)", joined(patterns, ","), "\n  ]\n}\n");
}

}  // namespace nnpa
