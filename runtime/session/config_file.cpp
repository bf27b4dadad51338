#include "nnpa/runtime/session/config_file.hpp"

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/plan/node_config.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {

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
