#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/accuracy_json.hpp"
#include "nnpa/runtime/studies/quantize.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {

std::string QuantizeResult::to_json() const {
  using traces::json_number, traces::json_string, traces::json_strings;
  const auto flag = [](bool value) { return value ? "true" : "false"; };
  std::vector<std::string> items;
  items.reserve(products.size());
  for (const ProductChoice& product : products) {
    items.push_back(text(R"({"name": )", json_string(product.name), R"(, "op": )", json_string(product.op),
                         R"(, "s8": )", flag(product.in_s8), R"(, "per_channel": )",
                         flag(product.per_channel), R"(, "smoothed": )", flag(product.smoothed),
                         R"(, "reason": )", json_string(product.reason), "}"));
  }
  const Report& report = original.report;
  return text(R"({"schema": )", kSchema, R"(, "written": )", flag(written()), R"(, "files": )",
              json_strings(files), R"(, "refusal": )", written() ? "null" : json_string(refusal),
              ",\n \"device\": ", json_string(report.device_name), R"(, "stack": ")", to_text(report.stack),
              R"(", "placement": ")", to_text(report.placement), R"(", "max_error": )",
              json_number(max_error), ",\n \"calibration_samples\": ", calibration_samples,
              R"(, "held_out_samples": )", held_out_samples, R"(, "measured_on": )",
              json_string(held_out_samples > 0 ? "held_out" : "calibration"), R"(, "calibration_error": )",
              quantized ? json_number(calibration_error) : "null", ",\n \"notes\": ", json_strings(notes),
              ",\n \"original\": ", path_json(original),
              ",\n \"quantized\": ", quantized ? path_json(*quantized) : "null",
              ",\n \"products\": ", json_list(items, "  "), "}\n");
}

}  // namespace nnpa
