#include "nnpa/runtime/cli/check_view.hpp"

#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/cli/value_summary.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

bool has_device_values(const Report& report) {
  return report.mode != Mode::timing && std::ranges::any_of(report.nodes, [](const NodeReport& node) {
           return std::ranges::count(node.operations, "nnpa", &NodeReport::Operation::unit) != 0;
         });
}

std::string view_culprit(const Culprit& culprit) {
  constexpr std::size_t kMostNamed = 3;
  std::string fused;
  if (culprit.fused.size() > kMostNamed) {
    fused = text(", with ", count_of(culprit.fused.size(), "node"), " fused into it");
  } else if (!culprit.fused.empty()) {
    fused = text(", with '", joined(culprit.fused, "', '"), "' fused into it");
  }
  return traces::printable(text(culprit.complete ? "Most harm" : "Most harm found", ": node '", culprit.node,
                                "' (", culprit.op, ", ", culprit.precision, " on the ",
                                culprit.unit == "nnpa" ? "accelerator" : "host", fused, ")",
                                culprit.shares_loop ? ", whose loop" : "", " makes ",
                                format_share(culprit.share, 1), " of the error in '", culprit.output, "'")) +
         '\n';
}

}  // namespace

std::string view_check(const std::optional<Check>& check, const Report& report) {
  if (!check) {
    return has_device_values(report)
               ? "\nThe accelerator rounds to 16 bits; --check compares these outputs with fp32's.\n"
               : "";
  }
  Table table("<><<");
  for (const OutputCheck& output : check->outputs)
    table.add({output.name, format_error(output.error), output.passed ? "ok" : "too large", output.remark});
  return text("\nCheck ", check->passed() ? "passed" : "failed",
              ": relative error against the fp32 host path, with a limit of ", format_error(check->max_error),
              "\n", table.render(), check->culprit ? view_culprit(*check->culprit) : "");
}

}  // namespace nnpa::cli
