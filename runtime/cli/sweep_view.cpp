#include "nnpa/runtime/cli/sweep_view.hpp"

#include <cmath>

#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/sweep_report.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

struct FigureColumn {
  const char *heading, *figure;
  std::string (*format)(double);
};

std::vector<FigureColumn> columns_for(const SweepSpec& spec) {
  const auto time = traces::format_time;
  const auto share = [](double part) { return format_share(part, 1); };
  const FigureColumn busy{"arrays busy", "utilisation", share},
      throughput{"samples/s", "throughput", format_rate};
  if (spec.decoding) {
    return {{"first token", "first_token_s", time},    {"each token", "token_s", time},
            {"tokens/s", "tokens_per_s", format_rate}, {"in all", "total_s", time},
            {"host alone", "host_only_s", time},       busy};
  }
  if (spec.capacity) {
    return {{"max rate/s", "max_rate", format_rate},
            {"best batch", "best_batch", format_rate},
            {"best cores", "best_cores", format_rate},
            {"p99", "p99_s", time},
            {"host alone/s", "host_max_rate", format_rate}};
  }
  if (spec.load) {
    return {{"latency alone", "total_s", time},
            {"requests/s", "requests_per_s", format_rate},
            throughput,
            {"p99", "p99_s", time}};
  }
  return {{"latency", "total_s", time},
          {"device", "device_s", time},
          {"layout", "layout_s", time},
          {"host", "host_s", time},
          {"host alone", "host_only_s", time},
          busy,
          {"energy", "energy_j", [](double joules) { return format_number(1e3 * joules, 3) + " mJ"; }},
          throughput};
}

std::string view_rows(const Sweep& sweep, std::span<const SweepRow> rows) {
  const std::vector<FigureColumn> columns = columns_for(sweep.spec());
  std::vector<std::string> headings;
  for (const SweepAxis& axis : sweep.spec().axes) headings.push_back(axis.key);
  for (const FigureColumn& column : columns) headings.emplace_back(column.heading);
  Table table(std::string(headings.size(), '>') + '<');
  headings.emplace_back();
  table.add(headings);
  for (const SweepRow& row : rows) {
    std::vector<std::string> cells = sweep.values(row.point);
    for (const FigureColumn& column : columns)
      cells.push_back(row.is_valid() && !std::isnan(row.figure(column.figure))
                          ? column.format(row.figure(column.figure))
                          : "-");
    // A warning's first words say enough here, and the CSV file has the rest.
    cells.push_back(row.is_valid() ? row.warning.substr(0, row.warning.find(':')) : row.reason);
    table.add(std::move(cells));
  }
  return table.render();
}

}  // namespace

std::string view_sweep(const Sweep& sweep, const std::vector<SweepRow>& rows, std::size_t resumed,
                       bool has_file) {
  constexpr std::size_t kRowsBesideCsv = 40;
  const std::size_t shown = has_file ? std::min(rows.size(), kRowsBesideCsv) : rows.size();
  const auto unfinished = std::ranges::count_if(rows, &SweepRow::is_unfinished);
  const auto invalid = std::ssize(rows) - std::ranges::count_if(rows, &SweepRow::is_valid) - unfinished;
  const bool varies_stack = std::ranges::any_of(sweep.spec().axes, [&](const SweepAxis& axis) {
    return axis.key == "stack" && axis.values != std::vector{to_text(sweep.spec().session.stack)};
  });
  std::string summary =
      text(traces::printable(sweep.model().name()),
           varies_stack ? "" : ", stack " + to_text(sweep.spec().session.stack), ": ",
           count_of(rows.size(), "point"), invalid > 0 ? text(", ", invalid, " invalid") : "",
           unfinished > 0 ? text(", ", unfinished, " unfinished") : "",
           resumed > 0 ? text(", ", resumed, " already in the CSV file") : "", "\n\n",
           view_rows(sweep, std::span(rows).first(shown)),
           shown < rows.size() ? text("  and ", rows.size() - shown, " more in the CSV file\n") : "");
  const std::vector<std::string> crossovers = describe_crossovers(sweep, rows);
  if (!crossovers.empty())
    summary += sweep.spec().load ? "\nOne request, against the host alone\n" : "\nAgainst the host alone\n";
  for (const std::string& line : crossovers) summary += text("  ", traces::printable(line), "\n");
  return summary;
}

}  // namespace nnpa::cli
