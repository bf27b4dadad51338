#include "nnpa/runtime/studies/accuracy_json.hpp"

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

using traces::json_number;
using traces::json_string;

std::string output_json(const OutputAccuracy& output) {
  std::vector<std::string> flipped;
  flipped.reserve(output.flipped.size());
  for (const FlippedRow& flip : output.flipped) {
    flipped.push_back(text(R"({"set": )", flip.set, R"(, "row": )", flip.row, R"(, "reference": )",
                           json_number(flip.reference), R"(, "value": )", json_number(flip.value), "}"));
  }
  return text(R"({"name": )", json_string(output.name), R"(, "error": )", json_number(output.error),
              R"(, "cosine": )", json_number(output.cosine), R"(, "max_absolute": )",
              json_number(output.max_absolute), R"(, "rows": )", output.rows, R"(, "rows_agreeing": )",
              output.rows_agreeing, R"(, "decisions": )", output.decisions, R"(, "decisions_flipped": )",
              output.decisions_flipped, R"(, "flipped": )", json_list(flipped, "      "),
              output.remark.empty() ? "" : R"(, "remark": )" + json_string(output.remark), "}");
}

std::string accumulation_json(const AccumulationAccuracy& way) {
  std::vector<std::string> outputs;
  std::ranges::transform(way.outputs, std::back_inserter(outputs), output_json);
  return text(R"({"accumulation": )", json_string(way.accumulation), R"(, "error": )", json_number(way.error),
              R"(, "outputs": )", json_list(outputs, "     "), "}");
}

std::string node_accuracy_json(const NodeAccuracy& node) {
  return text(R"({"name": )", json_string(node.name), R"(, "op": )", json_string(node.op), R"(, "unit": )",
              json_string(node.unit), R"(, "precision": )", json_string(node.precision),
              R"(, "introduced": )", json_number(node.introduced), R"(, "accumulated": )",
              json_number(node.accumulated), R"(, "min": )", json_number(node.least), R"(, "max": )",
              json_number(node.most), R"(, "saturated": )", node.saturated, R"(, "underflowed": )",
              node.underflowed, R"(, "range_violations": )", node.range_violations, "}");
}

}  // namespace

std::string json_list(const std::vector<std::string>& items, std::string_view indent) {
  return items.empty() ? "[]" : text("[\n", indent, joined(items, text(",\n", indent)), "]");
}

std::string path_json(const PathAccuracy& path) {
  std::vector<std::string> outputs, nodes, ways;
  std::ranges::transform(path.accumulations, std::back_inserter(ways), accumulation_json);
  std::ranges::transform(path.outputs, std::back_inserter(outputs), output_json);
  std::ranges::transform(path.nodes, std::back_inserter(nodes), node_accuracy_json);
  const MacCounts& macs = path.report.macs;
  return text(R"({"name": )", json_string(path.name),
              path.model.empty() ? "" : R"(, "model": )" + json_string(path.model), R"(, "total_s": )",
              json_number(path.seconds), R"(, "error": )", json_number(path.error()),
              R"(, "macs": {"fp16": )", macs.fp16, R"(, "s8": )", macs.s8, R"(, "host": )", macs.host,
              "},\n   \"outputs\": ", json_list(outputs, "    "),
              ",\n   \"accumulations\": ", json_list(ways, "    "),
              ",\n   \"nodes\": ", json_list(nodes, "    "), "}");
}

}  // namespace nnpa
