// Assembles a page from its styles, its scripts and its data.
#include "nnpa/traces/pages/page.hpp"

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

}  // namespace

void write_page(OutputFile& file, PageKind page, const std::function<void()>& write_data) {
  const auto write = [&](std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) file.write(part);
  };
  write({kPageHead, kStyleCss,
         "</style>\n<main><noscript>This page draws its charts with JavaScript.</noscript>",
         "</main>\n<script id=\"data\" type=\"application/json\">"});
  write_data();
  write({"</script>\n<script>\n\"use strict\";\n", kWidgetsJs, kChartsJs});
  if (page == PageKind::analysis) write({kTimelineJs, kAnalysisJs});
  if (page == PageKind::sweep) write({kSweepJs});
  if (page == PageKind::capacity) write({kCapacityJs});
  write({"</script>\n</html>\n"});
}

}  // namespace nnpa::traces
