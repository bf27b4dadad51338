// Assembles the pages, and gives the analysis page its data.
#include "nnpa/traces/analysis/page.hpp"

#include <cmath>

#include "nnpa/traces/analysis/json_stream.hpp"
#include "nnpa/traces/analysis/reports.hpp"

namespace nnpa::traces {
namespace {

#include "page_assets.inc"

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>nnpa-sim</title>
<style>
)";

/// Four numbers a slice: the gap before it, its length, its label, and its mean level.
void write_lane(JsonStream& json, const Lane& lane, Picoseconds start) {
  json.key("track").text(lane.track());
  json.key("kind").text(lane.kind());
  json.key("grain").number(static_cast<double>(lane.grain()));
  json.key("slices").array(lane.slices(), [&](const Lane::Slice& slice) {
    const auto length = static_cast<double>(slice.end - slice.start);
    json.number(static_cast<double>(slice.start - start));
    json.number(length);
    json.number(slice.label);
    json.number(std::round(1000 * slice.area / length) / 1000);
    start = slice.end;
  });
}

}  // namespace

void write_page(OutputFile& file, Page page, const std::function<void()>& write_data) {
  const auto write = [&](std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) file.write(part);
  };
  write({kPageHead, kStyleCss,
         "</style>\n<main><noscript>This page draws its charts with JavaScript.</noscript>",
         "</main>\n<script id=\"data\" type=\"application/json\">"});
  write_data();
  write({"</script>\n<script>\n\"use strict\";\n", kWidgetsJs, kChartsJs});
  if (page == Page::analysis) write({kTimelineJs, kAnalysisJs});
  if (page == Page::sweep) write({kSweepJs});
  write({"</script>\n</html>\n"});
}

void write_analysis_html(OutputFile& file, const Analysis& analysis, const Analysis* against) {
  write_page(file, Page::analysis, [&] {
    JsonStream json(file);
    json.object([&] {
      json.key("parts").objects(time_parts(), [&](const Figure& part) {
        json.key("key").text(part.key);
        json.key("label").text(part.label);
      });
      json.key("labels").array(analysis.timeline.labels, [&](const std::string& label) { json.text(label); });
      json.key("lanes").objects(analysis.timeline.lanes,
                                [&](const Lane& lane) { write_lane(json, lane, analysis.start); });
      json.key("analysis");
      write_analysis_json(file, analysis, against);
    });
  });
}

}  // namespace nnpa::traces
