// Gives the analysis page its data.
#include <cmath>

#include "nnpa/traces/analysis/reports.hpp"
#include "nnpa/traces/json_stream.hpp"
#include "nnpa/traces/pages/page.hpp"

namespace nnpa::traces {
namespace {

/// Four numbers a slice: the gap before it, its length, its label, and its mean level.
void write_lane(JsonStream& json, const TimelineLane& lane, Picoseconds start) {
  json.key("track").text(lane.track());
  json.key("kind").text(lane.kind());
  json.key("grain").number(static_cast<double>(lane.grain()));
  json.key("slices").array(lane.slices(), [&](const TimelineLane::Slice& slice) {
    const auto length = static_cast<double>(slice.end - slice.start);
    json.number(static_cast<double>(slice.start - start));
    json.number(length);
    json.number(slice.label);
    json.number(std::round(1000 * slice.area / length) / 1000);
    start = slice.end;
  });
}

}  // namespace

void write_analysis_html(OutputFile& file, const AnalysisData& analysis, const AnalysisData* against) {
  write_page(file, PageKind::analysis, [&] {
    JsonStream json(file);
    json.object([&] {
      json.key("parts").objects(time_parts(), [&](const CostFigure& part) {
        json.key("key").text(part.key);
        json.key("label").text(part.label);
      });
      json.key("software").text(analysis.software());
      if (against != nullptr) json.key("software_before").text(against->software());
      json.key("labels").array(analysis.timeline.labels, [&](const std::string& label) { json.text(label); });
      json.key("lanes").objects(analysis.timeline.lanes,
                                [&](const TimelineLane& lane) { write_lane(json, lane, analysis.start); });
      json.key("analysis");
      write_analysis_json(file, analysis, against);
    });
  });
}

}  // namespace nnpa::traces
