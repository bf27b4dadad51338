#include "nnpa/runtime/cli/compare_view.hpp"

#include <cmath>

#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/cli/value_summary.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

std::string format_bound(double value) { return std::isnan(value) ? "-" : format_number(value, 3); }

std::string view_flipped_rows(const Comparison& comparison, double threshold) {
  constexpr std::size_t kShown = 10;
  Table table("<<>>>>");
  table.add({"path", "output", "set", "row", "fp32 score", "score"});
  std::uint64_t all = 0, shown = 0;
  for (const PathAccuracy& path : comparison.paths) {
    for (const OutputAccuracy& output : path.outputs) {
      all += output.decisions_flipped;
      for (const FlippedRow& flip :
           std::span(output.flipped).first(std::min(kShown, output.flipped.size()))) {
        table.add({path.name, output.name, text(flip.set), text(flip.row), format_number(flip.reference, 6),
                   format_number(flip.value, 6)});
        ++shown;
      }
    }
  }
  if (all == 0) return "";
  return text("\nRows that flip at ", threshold, ", counting from 0\n", table.render(),
              all > shown ? text("  and ", all - shown, " more: see --json\n") : "");
}

std::string view_infinite_errors(const Comparison& comparison) {
  std::string lines;
  for (const PathAccuracy& path : comparison.paths) {
    for (const OutputAccuracy& output : path.outputs) {
      if (output.remark.empty()) continue;
      if (output.changes_shape) {
        lines += traces::printable(text("The ", path.name, " path changes the shape of '", output.name,
                                        "', so its error cannot be measured: ", output.remark, ".")) +
                 '\n';
        continue;
      }
      lines += traces::printable(text("On the ", path.name, " path, the error of '", output.name,
                                      "' is infinite: ", output.remark, ".")) +
               '\n';
    }
  }
  return lines;
}

}  // namespace

std::string view_paths(const std::vector<PathAccuracy>& paths, bool first_is_exact,
                       std::optional<double> threshold) {
  const PathAccuracy& reference = paths[0];
  Table table("<" + std::string(paths.size(), '>'));
  const auto row = [&](const std::string& label,
                       const std::function<std::string(const PathAccuracy&)>& cell) {
    std::vector<std::string> cells = {label};
    std::ranges::transform(paths, std::back_inserter(cells), cell);
    table.add(cells);
  };
  const auto share_of_macs = [&](const std::string& label, std::uint64_t MacCounts::* part) {
    row(label, [&](const PathAccuracy& path) {
      return format_share(static_cast<double>(path.report.macs.*part),
                          static_cast<double>(path.report.macs.total()));
    });
  };
  row("", [](const PathAccuracy& path) { return path.name; });
  if (!reference.model.empty()) row("model", [](const PathAccuracy& path) { return path.model; });
  row("simulated latency", [](const PathAccuracy& path) { return traces::format_time(path.seconds); });
  row("speed-up", [&](const PathAccuracy& path) {
    return path.seconds > 0 ? format_number(reference.seconds / path.seconds, 3) + "x" : "-";
  });
  share_of_macs("multiply-adds in fp16", &MacCounts::fp16);
  share_of_macs("multiply-adds in s8", &MacCounts::s8);
  for (std::size_t i = 0; i < reference.outputs.size(); ++i) {
    const auto figure = [&](const std::string& label,
                            const std::function<std::string(const OutputAccuracy&)>& cell) {
      row("  " + label, [&](const PathAccuracy& path) {
        return first_is_exact && &path == &reference ? "-" : cell(path.outputs[i]);
      });
    };
    table.add({reference.outputs[i].name});
    const bool has_floats = is_float(reference.report.outputs[i].second.dtype);
    if (has_floats) {
      figure("relative L2 error", [](const OutputAccuracy& output) {
        return output.changes_shape ? "other shape" : format_error(output.error);
      });
      figure("largest difference", [](const OutputAccuracy& output) {
        return std::isinf(output.max_absolute) ? "-" : format_number(output.max_absolute, 3);
      });
      figure("cosine similarity", [](const OutputAccuracy& output) {
        return std::isinf(output.error) ? "-" : format_number(output.cosine, 7);
      });
    }
    if (reference.outputs[i].rows > 0)
      figure(has_floats ? "top-1 agreement" : "equal",
             [](const OutputAccuracy& output) { return text(output.rows_agreeing, " of ", output.rows); });
    if (reference.outputs[i].decisions > 0)
      figure(text("rows flipped at ", *threshold), [](const OutputAccuracy& output) {
        return text(output.decisions_flipped, " of ", output.decisions);
      });
  }
  return "\n" + table.render();
}

std::string view_side_by_side(const Comparison& comparison, std::optional<double> threshold) {
  return view_paths(comparison.paths, /*first_is_exact=*/true, threshold) + view_infinite_errors(comparison) +
         (threshold ? view_flipped_rows(comparison, *threshold) : "");
}

std::string view_worst_nodes(const PathAccuracy& path, std::size_t count) {
  if (path.nodes.empty() || count == 0) return "";
  Table table("<<<>>>>>>");
  table.add(
      {"node", "op", "precision", "introduced", "accumulated", "min", "max", "saturated", "underflowed"});
  for (const NodeAccuracy& node : std::span(path.nodes).first(std::min(count, path.nodes.size()))) {
    table.add({node.name, node.op, node.precision, format_error(node.introduced),
               format_error(node.accumulated), format_bound(node.least), format_bound(node.most),
               text(node.saturated), text(node.underflowed)});
  }
  return text("\nError by node on the ", path.name, " path, worst first\n", table.render());
}

std::string view_error_range(const Comparison& comparison) {
  const PathAccuracy& fp16 = comparison.paths.at(1);
  if (fp16.accumulations.empty()) {
    return fp16.report.macs.fp16 > 0
               ? "\nThe hardware may keep its sums in 16 bits; --error-range shows what "
                 "that would cost, slowly.\n"
               : "";
  }
  Table table("<<" + std::string(fp16.accumulations.size() + 1, '>'));
  std::vector<std::string> headings = {"path", "output", "range"};
  for (const AccumulationAccuracy& way : fp16.accumulations) headings.push_back(way.accumulation);
  table.add(headings);
  for (const PathAccuracy& path : comparison.paths) {
    for (std::size_t i = 0; i < path.outputs.size() && !path.accumulations.empty(); ++i) {
      const bool has_floats = is_float(path.report.outputs[i].second.dtype);
      std::vector<std::string> cells = {path.name, path.outputs[i].name, ""};
      double least = HUGE_VAL, most = 0;
      for (const AccumulationAccuracy& way : path.accumulations) {
        const OutputAccuracy& output = way.outputs[i];
        least = std::min(least, output.error), most = std::max(most, output.error);
        cells.push_back(has_floats ? format_error(output.error)
                                   : text(output.rows_agreeing, " of ", output.rows, " equal"));
      }
      if (has_floats) cells[2] = text(format_error(least), " to ", format_error(most));
      table.add(cells);
    }
  }
  return "\nRelative L2 error by architecture.accumulation: how the hardware keeps its sums is not public\n" +
         table.render();
}

}  // namespace nnpa::cli
