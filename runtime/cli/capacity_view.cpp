#include "nnpa/runtime/cli/capacity_view.hpp"

#include "nnpa/runtime/cli/report_view.hpp"
#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/traces/json_stream.hpp"
#include "nnpa/traces/pages/page.hpp"

namespace nnpa::cli {
namespace {

using traces::format_time;

std::string choice_of(const CapacityPoint& point) {
  return text(point.batch == 1 ? "no batching" : text("batches of ", point.batch), " and ",
              count_of(point.cores, "core"));
}

std::string view_points(const Capacity& capacity) {
  Table table(">>>>>>>>><");
  table.add({"batch", "cores", "one batch", "saturation/s", "max rate/s", "its p99", "requests",
             "host alone/s", capacity.rate ? text("p99 at ", format_rate(*capacity.rate), "/s") : "", ""});
  for (const CapacityPoint& point : capacity.points) {
    const RateTrial& at_max = point.at_max_rate;
    const auto host = std::ranges::find_if(capacity.host_points, [&](const CapacityPoint& other) {
      return other.batch == point.batch && other.cores == point.cores;
    });
    const std::string at_rate = point.at_rate ? format_time(point.at_rate->p99_s) : "overload";
    table.add({text(point.batch), text(point.cores), format_time(point.batch_s),
               format_rate(point.saturation_rate), format_rate(at_max.rate),
               at_max.rate > 0 ? format_time(at_max.p99_s) : "-",
               at_max.rate > 0 ? text(at_max.requests) : "-",
               host != capacity.host_points.end() ? format_rate(host->at_max_rate.rate) : "-",
               capacity.rate ? at_rate : "", &point == capacity.best() ? "best" : ""});
  }
  return table.render();
}

std::vector<std::string> verdicts(const Capacity& capacity) {
  const auto highest = [](const CapacityPoint* best, const std::vector<CapacityPoint>& points) {
    if (best != nullptr)
      return text(format_rate(best->at_max_rate.rate), " requests a second, with ", choice_of(*best));
    return text("no rate meets the goal; the quickest batch takes ",
                format_time(std::ranges::min(points, {}, &CapacityPoint::batch_s).batch_s));
  };
  std::vector<std::string> lines{"Capacity: " + highest(capacity.best(), capacity.points)};
  if (!capacity.host_points.empty())
    lines.push_back("The host alone: " + highest(capacity.best_on_host(), capacity.host_points));
  if (capacity.host_max_rate() > capacity.max_rate())
    lines.back() += ". That is more, so use --placement host";
  if (!capacity.rate) return lines;
  const CapacityPoint* cheapest = capacity.cheapest();
  const bool is_overload = std::ranges::none_of(
      capacity.points, [](const CapacityPoint& point) { return point.at_rate.has_value(); });
  lines.push_back(text(format_rate(*capacity.rate), " requests a second ",
                       cheapest != nullptr ? text("meet the goal with ", choice_of(*cheapest),
                                                  ", at a p99 of ", format_time(cheapest->at_rate->p99_s))
                       : is_overload       ? "are an overload for every batch size and number of cores"
                                           : "miss the goal with every batch size and number of cores"));
  return lines;
}

}  // namespace

std::string view_capacity(const Capacity& capacity) {
  std::string view =
      text("\nGoal: a p99 of ", format_time(capacity.p99_s), ". A request waits at most ",
           format_time(capacity.timeout_s), " for its batch to fill.\n\n", view_points(capacity), "\n");
  for (const std::string& line : verdicts(capacity)) view += line + '\n';
  return view;
}

void write_capacity_html(traces::OutputFile& file, const Model& model, const Capacity& capacity) {
  traces::JsonStream json(file);
  traces::write_page(file, traces::PageKind::capacity, [&] {
    json.object([&] {
      json.key("subject").text(model.name());
      json.key("title").text(view_title(model, capacity.report));
      json.key("tool_version").text(version());
      json.key("verdicts").raw(traces::json_strings(verdicts(capacity)));
      json.key("capacity").raw(capacity.section_json());
    });
  });
}

}  // namespace nnpa::cli
