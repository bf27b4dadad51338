// The clock, the switches, logging, threads and fork.
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <latch>
#include <limits>
#include <map>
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
  /// Of a warm call.
  double seconds() {
    EXPECT_OK(zdnn_add(x, x, y));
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

TEST_F(Library, EveryCounterOfTheStructCanBeFoundAndReadByName) {
  Tensor a(ZDNN_2D, {70, 70}, Floats(4900));
  EXPECT_OK(
      zdnn_matmul_op(a, a, Tensor(ZDNN_1D, {70}, Floats(70)), MATMUL_OP_ADDITION, Tensor(ZDNN_2D, {70, 70})));
  nnpa_sim_counters all{};
  EXPECT_OK(nnpa_sim_get_counters(NNPA_MATMUL_OP, &all));
  std::map<std::string, std::uint64_t> expected{{"instructions", all.instructions},
                                                {"executions", all.executions},
                                                {"cycles", all.cycles},
                                                {"overhead_cycles", all.overhead_cycles},
                                                {"fp16_macs", all.fp16_macs},
                                                {"s8_macs", all.s8_macs},
                                                {"bytes_read", all.bytes_read},
                                                {"bytes_written", all.bytes_written},
                                                {"dram_bytes", all.dram_bytes}};
  const std::vector<std::string> units{"command",  "mover",      "fp16_array",
                                       "s8_array", "activation", "write_back"};
  for (std::size_t i = 0; i < units.size(); ++i) {
    expected[units[i] + ".micro_ops"] = all.units[i].micro_ops;
    expected[units[i] + ".busy_cycles"] = all.units[i].busy_cycles;
    expected[units[i] + ".operand_stall_cycles"] = all.units[i].operand_stall_cycles;
    expected[units[i] + ".buffer_stall_cycles"] = all.units[i].buffer_stall_cycles;
    expected[units[i] + ".memory_stall_cycles"] = all.units[i].memory_stall_cycles;
  }

  std::map<std::string, std::uint64_t> by_name;
  for (int i = 0; const char* name = nnpa_sim_counter_name(i); ++i)
    EXPECT_OK(nnpa_sim_get_counter(NNPA_MATMUL_OP, name, &by_name[name]));
  EXPECT_TRUE(std::ranges::includes(by_name, expected)) << testing::PrintToString(by_name);
  std::vector<std::string> listed;
  for (int i = 0; const char* name = nnpa_sim_unit_name(i); ++i) listed.emplace_back(name);
  EXPECT_THAT(listed, testing::IsSupersetOf(units));

  std::uint64_t value = 7;
  EXPECT_EQ(nnpa_sim_get_counter(NNPA_ADD, "mover", &value), ZDNN_UNAVAILABLE_FUNCTION);
  EXPECT_THAT(nnpa_sim_last_error(), HasSubstr("no counter 'mover'"));
  EXPECT_EQ(nnpa_sim_get_counter(NNPA_ADD, nullptr, &value), ZDNN_INVALID_BUFFER);
  EXPECT_EQ(value, 7U);
  EXPECT_EQ(nnpa_sim_counter_name(-1), nullptr);
}

TEST_F(Library, AConversionOfGarbageSuggestsUninitialisedMemory) {
  const auto expect_hint = [](zdnn_status status, zdnn_status expected) {
    EXPECT_EQ(status, expected);
    EXPECT_THAT(nnpa_sim_last_error(), HasSubstr("uninitialised memory"));
  };
  // The host converts the small tensor, and the device the large one.
  for (const std::uint32_t rows : {1U, 64U}) {
    const zdnn_status status = rows == 1 ? ZDNN_CONVERT_FAILURE : ZDNN_ELEMENT_RANGE_VIOLATION;
    Floats values(rows * 64);
    for (const float garbage :
         {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity(), 1e30F}) {
      values.back() = garbage;
      expect_hint(zdnn_transform_ztensor(Tensor(ZDNN_2D, {rows, 64}), values.data()), status);
    }
    Tensor never_written(ZDNN_2D, {rows, 64});
    never_written.z.is_transformed = true;
    expect_hint(zdnn_transform_origtensor(never_written, values.data()), status);
    expect_hint(zdnn_reshape_ztensor(never_written, Tensor(ZDNN_2D, {rows * 2, 32})), ZDNN_CONVERT_FAILURE);
  }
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

TEST_F(Library, LogsEveryFailureUnlessToldOtherwise) {
  Tensor x(ZDNN_1D, {1}, Floats{1});
  Tensor y(ZDNN_1D, {2});
  const auto log = [&] {
    testing::internal::CaptureStderr();
    zdnn_exp(x, y);
    zdnn_transform_origtensor(y, nullptr);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(log(), "");
  set("ZDNN_LOGLEVEL", "fatal");
  EXPECT_THAT(log(), testing::MatchesRegex("zdnn: zdnn_exp: ZDNN_INVALID_SHAPE: [^\n]*output 1[^\n]*\n"));
  set("ZDNN_LOGLEVEL", "");
  EXPECT_THAT(log(), testing::AllOf(HasSubstr("ZDNN_INVALID_SHAPE"), HasSubstr("ZDNN_INVALID_STATE")));
  set("ZDNN_LOGMODULE", "zdnn_add, zdnn_transform_origtensor");
  EXPECT_THAT(log(), testing::StartsWith("zdnn: zdnn_transform_origtensor: ZDNN_INVALID_STATE"));
  set("ZDNN_STATUS_DIAG", "0x00040001");
  EXPECT_THAT(log(), HasSubstr("(zdnn_exp+"));
}

TEST_F(Library, EachLogLevelAddsItsMessages) {
  const std::vector<std::pair<const char*, int>> lines_at{
      {"off", 0}, {"fatal", 1}, {"error", 2}, {"WARN", 3}, {"info", 3}, {"debug", 4}, {"trace", 4}};
  Tensor x(ZDNN_1D, {1}, Floats{1000});
  Tensor y(ZDNN_1D, {1});
  for (const auto& [level, lines] : lines_at) {
    set("ZDNN_LOGLEVEL", level);
    testing::internal::CaptureStderr();
    EXPECT_EQ(zdnn_exp(x, nullptr), ZDNN_INVALID_BUFFER);
    EXPECT_EQ(zdnn_transform_ztensor(x, nullptr), ZDNN_INVALID_STATE);
    EXPECT_EQ(zdnn_exp(x, y), ZDNN_ELEMENT_RANGE_VIOLATION);
    EXPECT_OK(zdnn_log(x, y));
    EXPECT_EQ(std::ranges::count(testing::internal::GetCapturedStderr(), '\n'), lines) << level;
  }
  set("ZDNN_LOGLEVEL", "off");
}

/// Every element of the product is 256.
bool multiplies_ones() {
  constexpr std::uint32_t kSide = 256;
  Tensor a(ZDNN_2D, {kSide, kSide}, Floats(kSide * kSide, 1));
  Tensor y(ZDNN_2D, {kSide, kSide});
  return zdnn_matmul_op(a, a, Tensor(ZDNN_1D, {kSide}, Floats(kSide)), MATMUL_OP_ADDITION, y) == ZDNN_OK &&
         y.read() == Floats(kSide * kSide, kSide);
}

TEST_F(Library, ACallerNeedsOnlyASmallStack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, std::max<std::size_t>(PTHREAD_STACK_MIN, 32 << 10)), 0);
  const auto call = [](void*) -> void* {
    EXPECT_TRUE(multiplies_ones());
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, call, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST_F(Library, ACallerMayCallAfterItsThreadLocalsAreDestroyed) {
  // The destructors of keys run after those of thread_local objects, as exit handlers do on the main thread.
  pthread_key_t key{};
  ASSERT_EQ(pthread_key_create(&key, [](void* right) { *static_cast<bool*>(right) = multiplies_ones(); }), 0);
  bool right = false;
  std::thread([&] {
    EXPECT_TRUE(multiplies_ones());
    pthread_setspecific(key, &right);
  }).join();
  pthread_key_delete(key);
  EXPECT_TRUE(right);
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

TEST_F(Library, AChildGetsHostThreadsOfItsOwnThoughAnEarlierCallerLivesOn) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  if (CPU_COUNT(&cores) < 2) GTEST_SKIP() << "oneTBB starts no threads on one core";
  std::latch called(1);
  std::latch forked(1);
  const std::jthread caller([&] {
    EXPECT_TRUE(multiplies_ones());
    called.count_down();
    forked.wait();
  });
  called.wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    // If oneTBB was not stopped, it counts on the parent's threads, and the child has none of them.
    using Tasks = std::filesystem::directory_iterator;
    _exit(multiplies_ones() && std::distance(Tasks("/proc/self/task"), Tasks()) > 2 ? 0 : 1);
  }
  forked.count_down();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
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
