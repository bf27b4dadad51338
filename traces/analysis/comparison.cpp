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
  const auto add = [&](const std::vector<CostRow>& rows, double TimeChange::* side) {
    for (const CostRow& row : rows) {
      const auto [place, added] = places.emplace(row.name, changes.size());
      if (added) changes.push_back({row.name, row.op});
      changes[place->second].*side += seconds(row.cost.total);
    }
  };
  add(after, &TimeChange::after);
  add(before, &TimeChange::before);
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
  std::vector<SettingChange> changes;
  for (const auto& [key, sides] : values) {
    if (sides.first != sides.second) changes.push_back({std::string(key), sides.first, sides.second});
  }
  return changes;
}

}  // namespace

TraceComparison compare_analyses(const AnalysisData& before, const AnalysisData& after) {
  TraceComparison comparison{match_settings(before.header, after.header),
                             {{"total", "total", seconds(before.total.total), seconds(after.total.total)}},
                             match_rows(before.operators, after.operators),
                             match_rows(before.nodes, after.nodes)};
  for (const CostFigure& part : time_parts()) {
    comparison.parts.push_back(
        {std::string(part.label), std::string(part.label), part.of(before.total), part.of(after.total)});
  }
  return comparison;
}

}  // namespace nnpa::traces
