// The library's logger, as a host that links libnnpa_runtime meets it.
#include <gmock/gmock.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <mutex>
#include <nnpa/runtime/runtime.hpp>
#include <semaphore>
#include <thread>

namespace nnpa {
namespace {

using spdlog::details::log_msg;

class CallingSink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit CallingSink(std::function<void(const log_msg&)> call) : call_(std::move(call)) {}

 private:
  void sink_it_(const log_msg& message) override { call_(message); }
  void flush_() override {}

  std::function<void(const log_msg&)> call_;
};

void run_demo() {
  const Model model = Model::load(NNPA_DEMO);
  Inputs inputs;
  generate_inputs(inputs, model, {});
  Session(model, {.placement = Placement::device, .threads = 1}).run(inputs);
}

class Logger : public testing::Test {
 protected:
  static void listen(spdlog::level::level_enum level, std::function<void(const log_msg&)> call) {
    library_logger()->sinks() = {std::make_shared<CallingSink>(std::move(call))};
    library_logger()->set_level(level);
  }
  void TearDown() override { library_logger()->sinks().clear(); }
};

TEST_F(Logger, IsSilentWithoutASinkAndLeavesTheHostsLoggersAlone) {
  int heard_by_host = 0;
  const auto hosts = std::make_shared<spdlog::logger>(
      "host", std::make_shared<CallingSink>([&](const log_msg&) { ++heard_by_host; }));
  hosts->set_level(spdlog::level::trace);
  const auto previous = spdlog::default_logger();
  spdlog::set_default_logger(hosts);
  library_logger()->set_level(spdlog::level::trace);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  run_demo();
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(heard_by_host, 0);
  EXPECT_EQ(spdlog::default_logger(), hosts);
  EXPECT_EQ(library_logger()->name(), "nnpa");
  EXPECT_EQ(spdlog::get("nnpa"), nullptr);
  spdlog::set_default_logger(previous);
}

TEST_F(Logger, ASinkHearsFromTheChosenLevelUp) {
  for (const auto level :
       {spdlog::level::trace, spdlog::level::debug, spdlog::level::info, spdlog::level::off}) {
    spdlog::level::level_enum lowest = spdlog::level::off;
    listen(level, [&](const log_msg& message) { lowest = std::min(lowest, message.level); });
    run_demo();
    EXPECT_EQ(lowest, level);
  }
}

TEST_F(Logger, AFailingSinkNeitherStopsARunNorPrints) {
  int failures = 0;
  listen(spdlog::level::trace, [&](const log_msg&) {
    ++failures;
    throw std::runtime_error("the disk is full");
  });
  testing::internal::CaptureStderr();
  EXPECT_NO_THROW(run_demo());
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_GT(failures, 0);
}

TEST_F(Logger, AChildRunsThoughItsParentHeldASinksLock) {
  std::binary_semaphore entered(0);
  std::binary_semaphore forked(0);
  listen(spdlog::level::trace, [&](const log_msg&) {
    entered.release();
    forked.acquire();
  });
  const std::jthread holder(
      [] { library_logger()->log(spdlog::level::info, spdlog::string_view_t("holding")); });
  entered.acquire();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    run_demo();
    _exit(0);
  }
  forked.release();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(Logger, StillWorksInAnExitHandler) {
  // This style starts the program afresh, so the handler is older than the logger, and runs after any
  // destructor that the logger could have.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static bool heard = false;
  const auto exit_and_log = [] {
    std::atexit([] {
      heard = false;
      library_logger()->log(spdlog::level::info, spdlog::string_view_t("leaving"));
      _exit(heard ? 0 : 1);
    });
    listen(spdlog::level::info, [](const log_msg&) { heard = true; });
    std::exit(2);
  };
  EXPECT_EXIT(exit_and_log(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace nnpa
