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

/// The port gives a byte a picosecond and DRAM a tenth of that. The host has half of each.
void streaming_nodes(Sink& sink) {
  Header header = small_header();
  header.settings = {{"host.cache_gbps", "500.0"}, {"host.dram_gbps", "50.0"}};
  sink.begin(header);
  Picoseconds now = 0;
  const auto on_device = [&](const char* name, Picoseconds stalled, Picoseconds multiplying,
                             std::uint64_t dram) {
    sink.begin_node(now, {0, name, "MatMul", "faster there", "[1, 8]"});
    sink.begin_instruction(now, {0, "matmul"});
    sink.unit(now, {0, Unit::mover, "", Stall::memory});
    sink.unit(now += stalled, {0, Unit::mover, "load", Stall::none, 1000});
    sink.unit(now += 1000, {0, Unit::mover});
    sink.unit(now, {0, Unit::fp16_array, "multiply"});
    sink.unit(now += multiplying, {0, Unit::fp16_array});
    const auto macs = static_cast<std::uint64_t>(2 * multiplying);
    sink.end_instruction(now,
                         {.fp16_macs = macs, .issued_macs = macs, .bytes_read = 1000, .dram_bytes = dram});
  };
  const auto on_host = [&](const char* name, HostActivity activity, const char* what, Picoseconds time,
                           std::uint64_t dram) {
    sink.begin_node(now, {0, name, "Add"});
    sink.host(now, {0, activity, what, time, 0, 1000, dram});
    now += time;
  };
  on_device("streamed", 9000, 2000, 1000);
  on_device("mostly cached", 450, 50, 50);
  on_device("hidden by arithmetic", 9000, 20000, 1000);
  on_host("streamed on the host", HostActivity::compute, "loop", 20000, 1000);
  on_host("slow on the host", HostActivity::compute, "loop", 40000, 1000);
  on_host("cached on the host", HostActivity::compute, "allocate", 2000, 0);
  on_host("tiled", HostActivity::layout, "tile", 21000, 1000);
  sink.finish(now);
}

TEST_F(AnalysisTest, DramBoundsOnlyWorkThatItsBandwidthExplains) {
  for (const Detail detail : {Detail::micro_ops, Detail::instructions}) {
    const AnalysisData analysis = analyze_file(record("t.vcd", streaming_nodes, {.detail = detail}));
    std::vector<std::string> bounds;
    bounds.reserve(analysis.nodes.size());
    for (const CostRow& node : analysis.nodes)
      bounds.push_back(std::string(node.cost.bound()) + (node.cost.is_dram_bound() ? " DRAM" : ""));
    EXPECT_THAT(bounds, ::testing::ElementsAre("memory DRAM", "memory", "compute", "host DRAM", "host",
                                               "host", "host DRAM"));
    EXPECT_EQ(analysis.total.device_dram_bytes, 2050);
    EXPECT_EQ(analysis.total.host_dram_bytes, 3000);
    EXPECT_EQ(analysis.nodes[0].reason, "faster there");
    EXPECT_EQ(analysis.nodes[0].shapes, "[1, 8]");

    std::vector<std::pair<std::string, double>> stakes;
    for (const Finding& finding : find_bottlenecks(analysis))
      stakes.emplace_back(finding.cause, finding.seconds);
    EXPECT_EQ(stakes, (decltype(stakes){{"host", 42000e-12},
                                        {"host_dram", 41000e-12},
                                        {"matrix", 30000e-12},
                                        {"dram", 12000e-12},
                                        {"read_bandwidth", 1500e-12}}));
  }
}

TEST_F(AnalysisTest, AcceleratorsThatShareDramReachItsRoofSooner) {
  // Four ports need 250 ps for these bytes. DRAM needs 500 ps for its part if further chips add nothing, and
  // 125 ps if each adds its whole bandwidth.
  for (const std::string gain : {"0.0", "1.0"}) {
    const AnalysisData analysis = analysis_of([&](Sink& sink) {
      Header header = small_header(1, 4);
      header.settings = {{"memory.dram_chip_gain", gain}};
      sink.begin(header);
      sink.begin_instruction(0, {0, "matmul"});
      sink.end_instruction(600, {.bytes_read = 1000, .dram_bytes = 50});
      sink.finish(600);
    });
    EXPECT_EQ(analysis.total.is_dram_bound(), gain == "0.0");
  }
}

TEST_F(AnalysisTest, SumsHostWorkByItsName) {
  std::vector<std::tuple<std::string, std::string, double, double>> rows;
  for (const CostRow& row : analysis_of(streaming_nodes).host_work)
    rows.emplace_back(row.name, row.op, row.cost.total, row.cost.runs);
  EXPECT_EQ(rows, (decltype(rows){{"loop", "compute", 60000, 2},
                                  {"tile", "layout", 21000, 1},
                                  {"allocate", "compute", 2000, 1}}));
}

TEST_F(AnalysisTest, TheTextSaysWhoseSoftwareRanAndWhatDramBounds) {
  const AnalysisData before = analysis_of([](Sink& sink) {
    Header header = small_header();
    header.stack = "other";
    sink.begin(header);
    sink.begin_node(0, {0, "streamed", "MatMul"});
    sink.finish(100);
  });
  const std::string text = analysis_text(analysis_of(streaming_nodes), &before);
  for (const char* part : {"small, with the toy stack: 12", "with the other stack: 100 ps",
                           "stack: other -> toy", "memory (DRAM)  streamed", "host (DRAM)    tiled",
                           "streamed (MatMul); DRAM 0 -> 1 kB", "Change by host work"}) {
    EXPECT_THAT(text, ::testing::HasSubstr(part));
  }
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
