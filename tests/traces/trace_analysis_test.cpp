// The public analysis, and traces whose units are not this build's.
#include "nnpa/traces/analysis/trace_analysis.hpp"

#include "traces/support.hpp"

namespace nnpa::traces::testing {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class TraceAnalysisTest : public ScratchTest {
 protected:
  std::string json_of(const TraceAnalysis& analysis) const {
    OutputFile file(path("report"));
    analysis.write_json(file);
    file.commit();
    return contents(path("report"));
  }

  /// The trace of three_nodes, with one of its units under another name.
  std::string renamed(const std::string& file, const std::string& unit, const std::string& name) const {
    std::string text = contents(record(file, three_nodes));
    const std::string mark = file.ends_with(".vcd") ? " " : "\"";
    text.replace(text.find(mark + unit + mark) + 1, unit.size(), name);
    write_file(path(file), text);
    return path(file);
  }
};

TEST_F(TraceAnalysisTest, ALiveRunGivesWhatItsFileGives) {
  for (const TraceOptions& kept : {TraceOptions{}, TraceOptions{.first_node = "add", .last_node = "add"}}) {
    TraceAnalysis live;
    three_nodes(*analyze_run(live, {}, kept));
    EXPECT_EQ(json_of(live), json_of(analyze_trace(record("t.vcd", three_nodes, kept))));
  }
}

TEST_F(TraceAnalysisTest, GivesTheFiguresInSeconds) {
  TraceAnalysis analysis;
  three_nodes(*analyze_run(analysis));
  const CostFigures total = analysis.total();
  EXPECT_EQ((std::vector{total.total_s, total.compute_s, total.memory_s, total.overhead_s, total.layout_s,
                         total.host_s}),
            (std::vector{10000e-12, 3500e-12, 1500e-12, 1000e-12, 1400e-12, 2600e-12}));
  EXPECT_EQ(analysis.nodes().at(1).bound, "memory");
  EXPECT_EQ(analysis.utilisation(Unit::mover), 0.22);
  const UnitFigures array = analysis.units().at(2);
  EXPECT_EQ(array.name, "fp16_array");
  EXPECT_EQ((std::vector{array.busy_s, array.stall_operands_s, array.idle_s}),
            (std::vector{2000e-12, 1000e-12, 7000e-12}));
  EXPECT_EQ(analysis.changes_since({}).parts.at(0).change(), 10000e-12);
}

TEST_F(TraceAnalysisTest, AFailureLeavesTheResultAsItWas) {
  TraceAnalysis analysis;
  const auto sink = analyze_run(analysis, {.timeline = false});
  three_nodes(*sink);
  EXPECT_THROW(three_nodes(*sink), std::logic_error);
  EXPECT_THROW(three_nodes(*analyze_run(analysis, {}, {.first_node = "absent"})), std::invalid_argument);
  EXPECT_THROW(analyze_run(analysis, {}, {.from = 5, .to = 5}), std::invalid_argument);
  EXPECT_EQ(analysis.span_s(), 10000e-12);
  OutputFile page(path("page"));
  EXPECT_THROW(analysis.write_html(page), std::invalid_argument);
}

TEST_F(TraceAnalysisTest, AnUnknownUnitCountsAsMemoryIfItMovesBytes) {
  for (const char* file : {"t.vcd", "t.json"}) {
    for (const char* unit : {"mover", "fp16_array"}) {
      const TraceAnalysis analysis = analyze_trace(renamed(file, unit, "novel"));
      EXPECT_EQ(analysis.total().memory_s, 1500e-12);
      EXPECT_EQ(analysis.total().compute_s, 3500e-12);
      EXPECT_THAT(analysis.units(), Contains(Field(&UnitFigures::name, "novel")));
      EXPECT_THAT(analysis.findings(), Contains(Field(&Finding::cause, "unknown_unit")));
    }
  }
}

TEST_F(TraceAnalysisTest, ASinkThatDoesNotAskForTheUnitsSeesOnlyKnownOnes) {
  std::vector<std::string> expected = events_of(three_nodes);
  std::erase_if(expected, [](const std::string& line) { return line.find(" mover ") != std::string::npos; });
  for (const char* file : {"t.vcd", "t.json"})
    EXPECT_EQ(events_in(renamed(file, "mover", "novel")), expected);
}

TEST_F(TraceAnalysisTest, RefusesARepeatedUnit) {
  for (const char* file : {"t.vcd", "t.json"}) {
    EXPECT_THAT([&] { analyze_trace(renamed(file, "mover", "command")); },
                ThrowsMessage<ReadError>(HasSubstr("repeated")));
  }
}

}  // namespace
}  // namespace nnpa::traces::testing
