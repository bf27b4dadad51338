// Matches the rows and settings of two analyses.

#include <algorithm>
#include <cmath>
#include <map>

#include "nnpa/traces/analysis/reports.hpp"

namespace nnpa::traces {
namespace {

std::vector<TimeChange> match_rows(const std::vector<CostRow>& before, const std::vector<CostRow>& after) {
  std::vector<TimeChange> changes;
  std::map<std::string_view, std::size_t> places;
  const auto add = [&](const std::vector<CostRow>& rows, double TimeChange::* side,
                       double TimeChange::* dram) {
    for (const CostRow& row : rows) {
      const auto [place, added] = places.emplace(row.name, changes.size());
      if (added) changes.push_back({row.name, row.op});
      changes[place->second].*side += seconds(row.cost.total);
      changes[place->second].*dram += row.cost.dram_bytes();
    }
  };
  add(after, &TimeChange::after, &TimeChange::dram_bytes_after);
  add(before, &TimeChange::before, &TimeChange::dram_bytes_before);
  std::ranges::sort(changes, {}, [](const TimeChange& row) {
    return std::pair(-std::abs(row.change()), std::string_view(row.name));
  });
  return changes;
}

std::vector<SettingChange> match_settings(const Header& before, const Header& after) {
  std::map<std::string_view, std::pair<std::string, std::string>> values;
  for (const auto& [key, value] : before.settings) values[key].first = value;
  for (const auto& [key, value] : after.settings) values[key].second = value;
  values["cores"] = {std::to_string(before.cores), std::to_string(after.cores)};
  values["stack"] = {before.stack, after.stack};
  std::vector<SettingChange> changes;
  for (const auto& [key, sides] : values) {
    if (sides.first != sides.second) changes.push_back({std::string(key), sides.first, sides.second});
  }
  return changes;
}

}  // namespace

TraceComparison compare_analyses(const AnalysisData& before, const AnalysisData& after) {
  TraceComparison comparison{match_settings(before.header, after.header),
                             {{"total", "total", seconds(before.total.total), seconds(after.total.total),
                               before.total.dram_bytes(), after.total.dram_bytes()}},
                             match_rows(before.operators, after.operators),
                             match_rows(before.nodes, after.nodes),
                             match_rows(before.host_work, after.host_work)};
  for (const CostFigure& part : time_parts()) {
    comparison.parts.push_back(
        {std::string(part.label), std::string(part.label), part.of(before.total), part.of(after.total)});
  }
  return comparison;
}

}  // namespace nnpa::traces
