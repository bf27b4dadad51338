// Both formats give back the events that were written, keep to their window, and name what is wrong with a
// file.
#include "nnpa/traces/formats/reader.hpp"
#include "nnpa/traces/text.hpp"
#include "traces/support.hpp"

namespace nnpa::traces::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;
using ::testing::UnorderedElementsAre;

class FormatTest : public ScratchTest, public ::testing::WithParamInterface<std::string> {
 protected:
  std::string trace(const std::function<void(Sink&)>& script, const TraceOptions& options = {}) {
    return record("trace." + GetParam(), script, options);
  }

  std::vector<std::string> kept(const TraceOptions& options) {
    std::vector<std::string> events = events_in(trace(three_nodes, options));
    events.erase(events.begin());
    return events;
  }

  std::string complaint(const std::string& bytes) {
    write_file(path("damaged"), bytes);
    try {
      events_in(path("damaged"));
    } catch (const ReadError& error) {
      return error.what();
    }
    return "";
  }

  /// The complaint about three_nodes with the last occurrence of a text replaced, by format.
  std::string complaint_after(const std::pair<std::string, std::string>& vcd,
                              const std::pair<std::string, std::string>& json) {
    const auto& [from, to] = GetParam() == "vcd" ? vcd : json;
    std::string bytes = contents(trace(three_nodes));
    return complaint(bytes.replace(bytes.rfind(from), from.size(), to));
  }
};

INSTANTIATE_TEST_SUITE_P(Both, FormatTest, ::testing::Values("vcd", "json"));

TEST_P(FormatTest, GivesBackEveryEvent) {
  EXPECT_EQ(events_in(trace(three_nodes)), events_of(three_nodes));
  for (unsigned seed = 0; seed < 10; ++seed) {
    const auto script = [seed](Sink& sink) { random_stream(sink, seed); };
    EXPECT_EQ(events_in(trace(script)), events_of(script)) << "seed " << seed;
  }
}

TEST_P(FormatTest, NamesStayText) {
  std::string ascii;
  for (int c = 0; c < 128; ++c) ascii += static_cast<char>(c);
  const auto script = [&](Sink& sink) {
    Header header = small_header();
    header.subject = "a $end b\n";
    header.stack = "$end \"";
    header.settings = {{"$end", ""}};
    sink.begin(header);
    for (const std::string& name :
         {ascii, {""}, {"\\101 \\"}, {"</script>"}, {"\u65e5\U0001F600"}, std::string(600'000, ' ')}) {
      sink.begin_node(0, {0, name, name, name, name});
      sink.end_node(0, 0);
    }
    sink.finish(0);
  };
  EXPECT_TRUE(events_in(trace(script)) == events_of(script));
}

TEST_P(FormatTest, ANodeIsDescribedAtItsFirstRunInTheWindowAndWhenItChanges) {
  const auto script = [](Sink& sink) {
    sink.begin(small_header());
    Picoseconds now = 0;
    for (const char* shapes : {"[1]", "[1]", "[2]", "[2]", "[1]"}) {
      sink.begin_node(now, {0, "body", "Add", "faster", shapes});
      sink.end_node(now += 10, 0);
    }
    sink.finish(now);
  };
  const auto descriptions = [&](const TraceOptions& options) {
    std::vector<std::string> events = events_in(trace(script, options));
    std::erase_if(events,
                  [](const std::string& event) { return event.find("described") == std::string::npos; });
    return events;
  };
  EXPECT_THAT(descriptions({}), ElementsAre("0 described faster | [1]", "20 described faster | [2]",
                                            "40 described faster | [1]"));
  EXPECT_THAT(descriptions({.from = 15, .to = 20}), ElementsAre("15 described faster | [1]"));
}

TEST_P(FormatTest, WorkThatAWindowCutsLosesItsDramTraffic) {
  const auto script = [](Sink& sink) {
    sink.begin(small_header());
    sink.host(0, {.what = "Add", .duration = 10, .dram_bytes = 1});
    sink.host(10, {.what = "Add", .duration = 10, .dram_bytes = 2});
    sink.begin_instruction(20, {0, "add"});
    sink.end_instruction(30, {.dram_bytes = 3});
    sink.finish(30);
  };
  EXPECT_THAT(events_in(trace(script, {.from = 5, .to = 25})),
              AllOf(Contains("10 dram 2"), Contains(HasSubstr("dram")).Times(1)));
}

TEST_P(FormatTest, LeavesOutFinerDetail) {
  EXPECT_THAT(
      kept({.detail = Detail::nodes}),
      ElementsAre("0 node 0 dense MatMul", "5000 end_node 0", "5000 node 0 add Add", "7400 end_node 0",
                  "7400 node 0 argmax ArgMax", "10000 end_node 0", "10000 finish"));
  EXPECT_THAT(kept({.detail = Detail::instructions}),
              AllOf(Contains("1000 instruction 0 matmul 0"), Not(Contains(HasSubstr("mover")))));
}

TEST_P(FormatTest, AWindowOfTimeCutsWhatCrossesItsEdges) {
  EXPECT_THAT(kept({.from = 2000, .to = 3000}),
              ElementsAre("2000 node 0 dense MatMul", "2000 instruction 0 matmul 0", "2000 mover 0 load 0",
                          "2000 fp16_array 0 operands 0", "2000 fill 0 4096", "2500 mover 0 idle",
                          "2500 fp16_array 0 multiply 0", "3000 fp16_array 0 idle",
                          "3000 end_instruction 0 0 0 0 0 0 0 0", "3000 end_node 0", "3000 finish"));
  EXPECT_THAT(kept({.from = 8000, .to = 9000}),
              ElementsAre("8000 node 0 argmax ArgMax", "8000 host 0 compute ArgMax 1000 0 0",
                          "9000 end_node 0", "9000 finish"));
}

TEST_P(FormatTest, AWindowOfNodesKeepsThemWhole) {
  const std::vector<std::string> events = kept({.first_node = "add", .last_node = "add"});
  EXPECT_EQ(events.front(), "5000 node 0 add Add");
  EXPECT_THAT(events, Contains("7000 end_instruction 0 500 0 0 0 0 1200 0"));
  EXPECT_EQ(events.back(), "7400 finish");
  EXPECT_EQ(kept({.from = 5000, .to = 7400}), events);
  EXPECT_EQ(kept({.from = 100, .to = 7400, .first_node = "add"}), events);
  EXPECT_EQ(kept({.from = 5000, .first_node = "dense", .last_node = "add"}), events);
}

TEST_P(FormatTest, AnyWindowGivesAValidTrace) {
  for (unsigned seed = 0; seed < 20; seed += 2) {
    const auto script = [seed](Sink& sink) { random_stream(sink, seed); };
    const Picoseconds from = 7'000'001 * seed, to = from + 90'000'000;
    EXPECT_EQ(events_in(trace(script, {.from = from, .to = to})).back(), std::to_string(to) + " finish");
    EXPECT_THAT(events_in(trace(script, {.first_node = "n1", .last_node = "n2"})),
                Contains(HasSubstr(" n2 Op")));
  }
}

TEST_P(FormatTest, AWindowThatHoldsNothingIsAnError) {
  EXPECT_THAT([&] { kept({.first_node = "fused"}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("'fused'")));
  EXPECT_THROW(kept({.first_node = "add", .last_node = "dense"}), std::invalid_argument);
  EXPECT_THAT([&] { kept({.from = 20000}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("lasted 10.0 ns")));
  EXPECT_THROW(kept({.from = 5, .to = 5}), std::invalid_argument);
  EXPECT_THAT(listing(), ElementsAre());
}

TEST_P(FormatTest, EveryTruncationIsNamedWithItsLine) {
  const std::string whole = contents(trace(three_nodes));
  for (std::size_t size = 1; size + 1 < whole.size(); size += size + 40 < whole.size() ? 13 : 1) {
    const std::string start = whole.substr(0, size);
    const std::string line = std::to_string(std::ranges::count(start, '\n') + 1);
    ASSERT_THAT(complaint(start), AllOf(HasSubstr("line " + line + " "), HasSubstr("truncated"))) << size;
  }
}

TEST_P(FormatTest, DamageIsNamed) {
  EXPECT_THAT(complaint_after({"nnpa-trace 1", "nnpa-trace 2"}, {"\"nnpa_trace\":1", "\"nnpa_trace\":2"}),
              HasSubstr("format version 2"));
  EXPECT_THAT(complaint_after({"#7400", "#74"}, {"0.007400", "0.000074"}), HasSubstr("time runs backwards"));
  EXPECT_THAT(complaint_after({"cores 1", "cores 99999999"}, {"\"cores\":1", "\"cores\":99999999"}),
              HasSubstr("cores must be from 1 to"));
  EXPECT_THAT(complaint_after({"soperands", "sweather"}, {"operands", "weather"}), HasSubstr("weather"));
}

TEST_P(FormatTest, AnyChangedByteIsReadOrRefused) {
  const std::string whole = contents(trace(three_nodes));
  unsigned seed = 1;
  int refused = 0;
  for (int i = 0; i < 400; ++i) {
    std::string bytes = whole;
    bytes[rand_r(&seed) % bytes.size()] = "019 \n\"#$bs{}-\xff"[rand_r(&seed) % 14];
    refused += complaint(bytes).empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 100);
}

TEST_P(FormatTest, ReadsCrLfAndAByteOrderMark) {
  std::string bytes = "\xEF\xBB\xBF";
  for (const char c : contents(trace(three_nodes)))
    bytes += c == '\n' ? std::string("\r\n") : std::string(1, c);
  write_file(path("windows"), bytes);
  EXPECT_EQ(events_in(path("windows")), events_of(three_nodes));
}

TEST_P(FormatTest, ForeignFilesAreNamedAsSuch) {
  const std::string foreign = "not a trace that nnpa-sim wrote";
  EXPECT_THAT(complaint("$timescale 1ns $end\n$scope module top $end\n"),
              AllOf(HasSubstr("line 2"), HasSubstr(foreign)));
  EXPECT_THAT(complaint(R"({"traceEvents":[{"ph":"X"}]})"), HasSubstr(foreign));
  EXPECT_THAT(complaint(R"({"schema":1})"), HasSubstr(foreign));
  EXPECT_THAT(complaint("[]"), HasSubstr(foreign));
  EXPECT_THAT(complaint("\x08\x07onnx"), HasSubstr("neither a VCD nor a JSON trace"));
  EXPECT_THAT(complaint(""), HasSubstr("empty"));
  EXPECT_THAT([&] { events_in(path("absent")); }, ThrowsMessage<ReadError>(HasSubstr("No such file")));
}

using TraceFileTest = ScratchTest;

TEST_F(TraceFileTest, FansOutToEachFileAtItsDetail) {
  std::vector<std::unique_ptr<Sink>> sinks;
  sinks.push_back(open_trace(path("a.VCD")));
  sinks.push_back(open_trace(path("b.json"), {.detail = Detail::nodes}));
  const auto both = fan_out(std::move(sinks));
  EXPECT_EQ(both->detail(), Detail::micro_ops);
  three_nodes(*both);
  EXPECT_EQ(events_in(path("a.VCD")), events_of(three_nodes));
  EXPECT_EQ(events_in(path("b.json")).size(), 8U);
  EXPECT_THAT(listing(), UnorderedElementsAre("a.VCD", "b.json"));
}

TEST_F(TraceFileTest, RefusesBadOptions) {
  EXPECT_THAT([&] { open_trace(path("a.fst")); }, ThrowsMessage<std::invalid_argument>(HasSubstr(".vcd")));
  EXPECT_EQ(parse_time("1.5ms"), 1'500'000'000);
  EXPECT_EQ(parse_time("200 us"), 200'000'000);
  EXPECT_EQ(parse_time("0"), 0);
  for (const char* bad : {"", "5", "-1us", "1e99s", "nans", "2 weeks"}) {
    EXPECT_THROW(parse_time(bad), std::invalid_argument) << bad;
  }
  EXPECT_EQ(parse_detail("instructions"), Detail::instructions);
  EXPECT_THROW(parse_detail("all"), std::invalid_argument);
}

TEST(TraceText, EscapesForEachFormat) {
  EXPECT_EQ(json_string("a\"\\\n</b>\xff\xed\xa0\x80\u00e9"), R"("a\"\\\u000a\u003c/b>\\xff\\xed\\xa0\\x80)"
                                                              "\u00e9\"");
  EXPECT_EQ(csv_field("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
  EXPECT_EQ(csv_field("=1+1"), "'=1+1");
  EXPECT_EQ(printable("\x1b[2J\xc2\x9b\u00e9\n"), "\\x1b[2J\\xc2\\x9b\u00e9\\x0a");
  EXPECT_EQ(format_time(0.99996e-3), "1.00 ms");
  EXPECT_EQ(format_time(-12.34e-6), "-12.3 us");
  EXPECT_THAT(json_number(4.09e9), StartsWith("4090000000"));
}

}  // namespace
}  // namespace nnpa::traces::testing
