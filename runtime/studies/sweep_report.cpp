// Finds crossovers, and gives the sweep page its data.
#include "nnpa/runtime/studies/sweep_report.hpp"

#include <algorithm>
#include <map>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/session/writing.hpp"
#include "nnpa/runtime/studies/sweep_numbers.hpp"
#include "nnpa/traces/json_stream.hpp"
#include "nnpa/traces/pages/page.hpp"

namespace nnpa {
namespace {

struct CrossoverPoint {
  std::string value;
  bool device_pays = false;
};

std::size_t main_axis(const Sweep& sweep) {
  const std::vector<SweepAxis>& axes = sweep.spec().axes;
  const auto rank = [&](std::size_t axis) {
    if (axes[axis].values.size() < 2 || axes[axis].key == "placement") return 0;
    return sweep.is_workload(axis) ? 3 : parse_figure(axes[axis].values.front()) ? 2 : 1;
  };
  std::size_t best = 0;
  for (std::size_t axis = 1; axis < axes.size(); ++axis) {
    if (rank(axis) > rank(best)) best = axis;
  }
  return best;
}

std::string describe_line(const std::string& key, std::vector<CrossoverPoint> line) {
  const bool numeric =
      std::ranges::all_of(line, [](const auto& point) { return parse_figure(point.value).has_value(); });
  if (numeric) std::ranges::sort(line, {}, [](const auto& point) { return *parse_figure(point.value); });
  std::vector<std::string> paying;
  for (const CrossoverPoint& point : line) {
    if (point.device_pays) paying.push_back(point.value);
  }
  if (paying.empty()) return text("the host alone is as fast or faster at every ", key);
  if (paying.size() == line.size()) return text("the accelerator pays at every ", key);
  if (numeric && std::ranges::is_sorted(line, {}, &CrossoverPoint::device_pays)) {
    return text("the accelerator pays from ", key, "=", paying.front(), " up, and not at ",
                line[line.size() - paying.size() - 1].value);
  }
  return text("the accelerator pays only at ", key, "=", joined(paying));
}

}  // namespace

std::vector<std::string> describe_crossovers(const Sweep& sweep, const std::vector<SweepRow>& rows) {
  const std::vector<SweepAxis>& axes = sweep.spec().axes;
  if (axes.empty()) return {};
  const std::size_t along = main_axis(sweep);
  std::vector<std::string> names;
  std::map<std::string, std::vector<CrossoverPoint>> lines;
  for (const SweepRow& row : rows) {
    const std::vector<std::string> values = sweep.values(row.point);
    bool host_only = sweep.spec().session.placement == Placement::host;
    std::vector<std::string> others;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis].key == "placement") host_only = values[axis] == "host";
      if (axis != along) others.push_back(text(axes[axis].key, "=", values[axis]));
    }
    if (!row.is_valid() || host_only) continue;
    const std::string name = others.empty() ? "" : joined(others) + ": ";
    if (!lines.contains(name)) names.push_back(name);
    lines[name].push_back({values[along], sweep.spec().capacity
                                              ? row.figure("max_rate") > row.figure("host_max_rate")
                                              : row.figure("total_s") < row.figure("host_only_s")});
  }
  std::vector<std::string> verdicts;
  verdicts.reserve(names.size());
  for (const std::string& name : names) verdicts.push_back(describe_line(axes[along].key, lines[name]));
  if (!verdicts.empty() && std::ranges::count(verdicts, verdicts.front()) == std::ssize(verdicts)) {
    return {verdicts.front()};
  }
  for (std::size_t i = 0; i < names.size(); ++i) verdicts[i].insert(0, names[i]);
  return verdicts;
}

void write_sweep_html(traces::OutputFile& file, const Sweep& sweep, const std::vector<SweepRow>& rows,
                      const std::string& warning) {
  traces::JsonStream json(file);
  const auto write_texts = [&](std::string_view key, const std::vector<std::string>& texts) {
    json.key(key).array(texts, [&](const std::string& item) { json.text(item); });
  };
  const auto write_members = [&] {
    const std::vector<SweepAxis>& axes = sweep.spec().axes;
    json.key("subject").text(sweep.model().name());
    json.key("stack").text(to_text(sweep.spec().session.stack));
    json.key("tool_version").text(version());
    json.key("warning").text(warning);
    json.key("main_axis").number(static_cast<double>(main_axis(sweep)));
    write_texts("figures", sweep.figures());
    write_texts("crossovers", describe_crossovers(sweep, rows));
    json.key("axes").objects(axes, [&](const SweepAxis& axis) {
      json.key("key").text(axis.key);
      json.key("is_workload").raw(sweep.is_workload(&axis - axes.data()) ? "true" : "false");
      write_texts("values", axis.values);
    });
    json.key("rows").objects(rows, [&](const SweepRow& row) {
      write_texts("values", sweep.values(row.point));
      json.key("figures").array(row.figures, [&](double figure) { json.number(figure); });
      json.key("reason").text(row.reason);
      json.key("warning").text(row.warning);
    });
  };
  writing([&] { traces::write_page(file, traces::PageKind::sweep, [&] { json.object(write_members); }); });
}

}  // namespace nnpa
