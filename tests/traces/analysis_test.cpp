// The analysis of a stream small enough to add up by hand.
#include <cmath>

#include "nnpa/traces/analysis/reports.hpp"
#include "traces/support.hpp"

namespace nnpa::traces::testing {
namespace {

using AnalysisTest = ScratchTest;

AnalysisData analysis_of(const std::function<void(Sink&)>& script, bool with_timeline = false) {
  AnalysisData analysis;
  script(*make_analyzer(analysis, with_timeline));
  return analysis;
}

TEST_F(AnalysisTest, SplitsTimeByCause) {
  const AnalysisData analysis = analysis_of(three_nodes);
  const TraceCost& total = analysis.total;
  EXPECT_EQ(total.total, 10000);
  EXPECT_EQ(total.device, 4000 + 2000);
  EXPECT_EQ(total.layout(), 1000 + 400);
  EXPECT_EQ(total.host, 2600);
  EXPECT_EQ(total.overhead, 500 + 500);
  EXPECT_EQ(total.limited(Unit::fp16_array), 3500);
  EXPECT_EQ(total.limited(Unit::mover), 1500);
  // A quarter of the array's 2,000 ps is padding, and the mover's 1,000 ps would not hide the gain.
  EXPECT_EQ(total.padding_macs(), 1000);
  EXPECT_EQ(total.padding, 500);
  EXPECT_EQ(total.bytes_read, 2200);
  EXPECT_EQ(total.host_macs, 7);

  ASSERT_EQ(analysis.nodes.size(), 3U);
  EXPECT_EQ(analysis.nodes[0].cost.bound(), "compute");
  EXPECT_EQ(analysis.nodes[1].cost.bound(), "memory");
  EXPECT_EQ(analysis.nodes[2].cost.bound(), "host");
  EXPECT_EQ(analysis.operators[1].op, "ArgMax");

  EXPECT_EQ(analysis.units[index_of(Unit::mover)].busy, 1000 + 1200);
  EXPECT_EQ(analysis.units[index_of(Unit::fp16_array)].stalled[index_of(Stall::operands)], 1000);
  EXPECT_EQ(analysis.peak_scratchpad_bytes, 4096);
}

TEST_F(AnalysisTest, WaitingForDramCountsAgainstTheMover) {
  const AnalysisData analysis = analysis_of([](Sink& sink) {
    sink.begin(small_header());
    sink.begin_instruction(0, {0, "matmul"});
    sink.unit(0, {0, Unit::mover, "", Stall::memory});
    sink.unit(700, {0, Unit::mover, "load"});
    sink.unit(800, {0, Unit::mover});
    sink.unit(800, {0, Unit::fp16_array, "multiply"});
    sink.unit(1000, {0, Unit::fp16_array});
    sink.end_instruction(1000, {0});
    sink.finish(1000);
  });
  EXPECT_EQ(analysis.total.limited(Unit::mover), 1000);
  EXPECT_EQ(analysis.units[index_of(Unit::mover)].busy, 100);
}

TEST_F(AnalysisTest, WithoutMicroOpsTheRooflineDecides) {
  const AnalysisData analysis = analyze_file(record("t.vcd", three_nodes, {.detail = Detail::instructions}));
  EXPECT_EQ(analysis.total.limited_by, analysis_of(three_nodes).total.limited_by);
  EXPECT_TRUE(analysis.units.empty());
}

TEST_F(AnalysisTest, FindingsComeLargestFirstWithDisjointStakes) {
  std::vector<std::pair<std::string, double>> stakes;
  for (const Finding& finding : find_bottlenecks(analysis_of(three_nodes))) {
    stakes.emplace_back(finding.cause, finding.seconds);
  }
  EXPECT_EQ(stakes, (decltype(stakes){{"matrix", 3000e-12},
                                      {"host", 2600e-12},
                                      {"read_bandwidth", 1500e-12},
                                      {"layout", 1400e-12},
                                      {"overhead", 1000e-12}}));
  EXPECT_THAT(find_bottlenecks(analysis_of(three_nodes))[1].text, ::testing::EndsWith("all in ArgMax."));
}

TEST_F(AnalysisTest, ThePartsAddUpOnSeveralCores) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const AnalysisData analysis = analysis_of([seed](Sink& sink) { random_stream(sink, seed); });
    EXPECT_EQ(analysis.total.total, 3 * analysis.span());
    for (const CostRow& row : analysis.nodes) {
      double parts = 0;
      for (const CostFigure& part : time_parts()) {
        EXPECT_GE(part.of(row.cost), 0) << part.key;
        parts += part.of(row.cost);
      }
      EXPECT_NEAR(parts, seconds(row.cost.total), 1e-15);
    }
  }
}

TEST_F(AnalysisTest, ComparesTwoRuns) {
  const AnalysisData before = analysis_of(three_nodes);
  const AnalysisData after = analysis_of([](Sink& sink) {
    Header header = small_header();
    header.settings[1].second = "2000";
    sink.begin(header);
    sink.begin_node(0, {0, "dense", "MatMulInteger"});
    sink.begin_node(4000, {0, "extra", "Cast"});
    sink.finish(4100);
  });
  const TraceComparison comparison = compare_analyses(before, after);
  ASSERT_EQ(comparison.settings.size(), 1U);
  EXPECT_EQ(comparison.settings[0].key, "memory.read_gbps");
  std::vector<std::pair<std::string, long>> changes;
  changes.reserve(comparison.nodes.size());
  for (const TimeChange& node : comparison.nodes)
    changes.emplace_back(node.name, std::lround(node.change() * 1e12));
  EXPECT_EQ(changes,
            (decltype(changes){{"argmax", -2600}, {"add", -2400}, {"dense", -1000}, {"extra", 100}}));
  EXPECT_THAT(analysis_text(after, &before), ::testing::HasSubstr("-59.0%  total"));
}

TEST_F(AnalysisTest, EndlessDifferentNamesShareARow) {
  const AnalysisData analysis = analysis_of([](Sink& sink) {
    sink.begin(small_header());
    for (int i = 0; i < 60'000; ++i) sink.begin_node(i, {0, std::to_string(i), "Op"});
    sink.finish(60'000);
  });
  EXPECT_EQ(analysis.nodes.size(), 50'001U);
  EXPECT_EQ(analysis.nodes.back().cost.total, 10'000);
}

TEST_F(AnalysisTest, AFullLaneMergesSlicesAndKeepsTheirTime) {
  TimelineLane lane("mover", "busy", 100);
  for (Picoseconds start = 0; start < 100'000; start += 10) lane.add(start, start + 3, 7);
  lane.add(100'000, 900'000, 8);
  EXPECT_LE(lane.slices().size(), 100U);
  EXPECT_GE(lane.slices().size(), 25U);
  double area = 0;
  for (const TimelineLane::Slice& slice : lane.slices()) area += slice.area;
  EXPECT_EQ(area, 30'000 + 800'000);
  EXPECT_EQ(lane.slices().front().label, 7);
  EXPECT_EQ(lane.slices().back().start, 100'000);
}

}  // namespace
}  // namespace nnpa::traces::testing
