// The clock, the switches, logging, threads and fork.
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <thread>

#include "fixture.hpp"

namespace nnpa::zdnn {
namespace {

using testing::HasSubstr;
using Library = ZdnnTest;

/// Large enough to be shared among threads, and to take many blocks in a small scratchpad.
struct Doubling {
  bool run() { return zdnn_add(x, x, y) == ZDNN_OK && y.read()[x.elements - 1] == 2 * values.back(); }
  double seconds() {
    const double start = nnpa_sim_seconds();
    EXPECT_OK(zdnn_add(x, x, y));
    return nnpa_sim_seconds() - start;
  }

  Floats values = pattern(512 * 256, 1);
  Tensor x{ZDNN_2D, {512, 256}, values};
  Tensor y{ZDNN_2D, {512, 256}};
};

TEST_F(Library, TheClockFollowsTheMode) {
  Doubling work;
  const double full = work.seconds();
  EXPECT_GT(full, 1e-6);
  for (const char* mode : {"timing", "lockstep"}) {
    set("NNPA_SIM_MODE", mode);
    EXPECT_NEAR(work.seconds(), full, 1e-13) << mode;
  }
  set("NNPA_SIM_MODE", "functional");
  EXPECT_EQ(work.seconds(), 0);
}

TEST_F(Library, HostConversionsTakeSimulatedTime) {
  set("NNPA_SIM_DEVICE", "z16");
  const auto seconds = [](std::uint32_t rows) {
    const double start = nnpa_sim_seconds();
    Tensor(ZDNN_2D, {rows, 64}, Floats(rows * 64)).read();
    return nnpa_sim_seconds() - start;
  };
  const double large = seconds(1024);
  EXPECT_GT(large, 4 * seconds(32));
  set("NNPA_SIM_MODE", "timing");
  EXPECT_NEAR(seconds(1024), large, 1e-13);
}

TEST_F(Library, CountersTellFunctionsAndUnitsApart) {
  set("NNPA_SIM_DEVICE", "z16");
  Tensor a(ZDNN_2D, {3, 3}, Floats(9));
  Tensor y(ZDNN_2D, {3, 3});
  EXPECT_OK(zdnn_matmul_op(a, a, Tensor(ZDNN_1D, {3}, Floats(3)), MATMUL_OP_ADDITION, y));
  const double joules = nnpa_sim_joules();
  EXPECT_OK(zdnn_tanh(a, y));
  EXPECT_GT(nnpa_sim_joules(), joules);

  nnpa_sim_counters matmul{};
  nnpa_sim_counters tanh{};
  nnpa_sim_counters all{};
  EXPECT_OK(nnpa_sim_get_counters(NNPA_MATMUL_OP, &matmul));
  EXPECT_OK(nnpa_sim_get_counters(NNPA_TANH, &tanh));
  EXPECT_OK(nnpa_sim_get_counters(NNPA_SIM_ALL_FUNCTIONS, &all));
  EXPECT_THAT((std::vector{matmul.instructions, all.instructions, matmul.fp16_macs, tanh.fp16_macs}),
              testing::ElementsAre(1, 2, 27, 0));
  EXPECT_EQ(all.bytes_read, matmul.bytes_read + tanh.bytes_read);
  EXPECT_GT(matmul.units[NNPA_SIM_UNIT_FP16_ARRAY].busy_cycles, 0U);
  EXPECT_EQ(tanh.units[NNPA_SIM_UNIT_FP16_ARRAY].busy_cycles, 0U);
  EXPECT_EQ(nnpa_sim_get_counters(256 + NNPA_ADD, &all), ZDNN_UNAVAILABLE_FUNCTION);
}

TEST_F(Library, PoisonFillsFreshBuffersAndPadding) {
  Tensor x(ZDNN_2D, {2, 3}, Floats(6));
  Tensor y(ZDNN_2D, {2, 3});
  EXPECT_EQ(zdnn_add(x, y, Tensor(ZDNN_2D, {2, 3})), ZDNN_ELEMENT_RANGE_VIOLATION);
  y.cell(6) = y.cell(256) = 0;
  EXPECT_OK(zdnn_add(x, x, y));
  EXPECT_THAT((std::vector{y.cell(4), y.cell(6), y.cell(128), y.cell(256)}),
              testing::ElementsAre(0, 0x7FFF, 0, 0x7FFF));
}

TEST_F(Library, ForcedPartialCompletionCostsTimeAndChangesNoValue) {
  set("NNPA_SIM_SET", "scratchpad.bytes=65536");
  const double whole = Doubling().seconds();
  set("NNPA_SIM_PARTIAL", "1");
  Doubling work;
  EXPECT_GT(work.seconds(), whole);
  nnpa_sim_counters counters{};
  EXPECT_OK(nnpa_sim_get_counters(NNPA_ADD, &counters));
  EXPECT_GT(counters.executions, 8 * counters.instructions);
  for (float& value : work.values) value *= 2;
  EXPECT_TRUE(work.y.read() == work.values);
}

TEST_F(Library, TheChosenCallFailsOnce) {
  Tensor x(ZDNN_1D, {1}, Floats{1});
  Tensor y(ZDNN_1D, {1});
  set("NNPA_SIM_FAIL", "zdnn_exp:2:ZDNN_ALLOCATION_FAILURE");
  EXPECT_OK(zdnn_exp(x, y));
  EXPECT_OK(zdnn_log(x, y));
  EXPECT_EQ(zdnn_exp(x, y), ZDNN_ALLOCATION_FAILURE);
  EXPECT_OK(zdnn_exp(x, y));
  set("NNPA_SIM_FAIL", "1:0xC0002");
  EXPECT_EQ(zdnn_log(x, y), ZDNN_UNAVAILABLE_FUNCTION);
}

TEST_F(Library, LogsWhatWouldEndTheProgramAndTheRestOnRequest) {
  Tensor x(ZDNN_1D, {1}, Floats{1});
  Tensor y(ZDNN_1D, {2});
  const auto log = [&] {
    testing::internal::CaptureStderr();
    zdnn_exp(x, y);
    zdnn_transform_origtensor(y, nullptr);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(log(), "");
  set("ZDNN_LOGLEVEL", "");
  EXPECT_THAT(log(), testing::MatchesRegex("zdnn: zdnn_exp: ZDNN_INVALID_SHAPE: [^\n]*output 1[^\n]*\n"));
  set("ZDNN_LOGLEVEL", "error");
  set("ZDNN_LOGMODULE", "zdnn_add, zdnn_transform_origtensor");
  EXPECT_THAT(log(), testing::StartsWith("zdnn: zdnn_transform_origtensor: ZDNN_INVALID_STATE"));
  set("ZDNN_STATUS_DIAG", "0x00040001");
  EXPECT_THAT(log(), HasSubstr("(zdnn_exp+"));
}

TEST_F(Library, TheCallersRoundingModeChangesNothing) {
  Tensor x(ZDNN_1D, {1}, FP32, {QUANTIZED_INT8, 1, 0});
  const float value = 2.25F;
  std::fesetround(FE_UPWARD);
  const zdnn_status status = zdnn_transform_quantized_ztensor(x, false, -128, 127, &value);
  std::fesetround(FE_TONEAREST);
  EXPECT_OK(status);
  EXPECT_EQ(*static_cast<const std::int8_t*>(x.z.buffer), 2);
}

TEST_F(Library, ThreadsGetRightAnswersAndClocksOfTheirOwn) {
  const auto session = [] {
    Doubling work;
    for (int i = 0; i < 5; ++i) EXPECT_TRUE(work.run());
    return nnpa_sim_seconds();
  };
  double alone = 0;
  std::thread([&] { alone = session(); }).join();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) thread = std::jthread([&] { EXPECT_EQ(session(), alone); });
}

TEST_F(Library, AChildWorksWhileAnotherThreadWasInACallAndLeavesTheTraceAlone) {
  const std::string path = testing::TempDir() + "zdnn_fork_" + std::to_string(getpid()) + ".vcd";
  set("NNPA_SIM_TRACE", path);
  Doubling mine;
  Doubling theirs;
  {
    const std::jthread busy([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) EXPECT_TRUE(theirs.run());
    });
    for (int i = 0; i < 10; ++i) {
      const pid_t child = fork();
      if (child == 0) {
        alarm(60);
        _exit(mine.run() && zdnn_exp(mine.x, mine.y) == ZDNN_OK && nnpa_sim_finish_trace() == ZDNN_OK ? 0
                                                                                                      : 1);
      }
      int status = -1;
      waitpid(child, &status, 0);
      EXPECT_EQ(status, 0);
    }
  }
  EXPECT_NE(access(path.c_str(), F_OK), 0);
  EXPECT_OK(nnpa_sim_finish_trace());
  std::ostringstream trace;
  trace << std::ifstream(path).rdbuf();
  EXPECT_NE(trace.str().find("zdnn_add"), std::string::npos);
  EXPECT_EQ(trace.str().find("zdnn_exp"), std::string::npos);
  std::remove(path.c_str());
}

}  // namespace
}  // namespace nnpa::zdnn

// The library starts its thread anew in a child, which ThreadSanitizer forbids by default.
extern "C" const char* __tsan_default_options() { return "die_after_fork=0"; }
