// A file appears whole or not at all, and no failure ends the process.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "traces/support.hpp"

namespace nnpa::traces::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using OutputFileTest = ScratchTest;

/// Stands in for a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit limit{bytes, previous_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &previous_); }

 private:
  rlimit previous_{};
};

TEST_F(OutputFileTest, ReplacesOnlyAtCommitAndKeepsThePermissions) {
  write_file(path("a"), "old");
  chmod(path("a").c_str(), 0640);
  const std::string large(200'000, 'x');
  OutputFile file(path("a"));
  for (const std::string_view part : {std::string_view("<"), {large}, {">"}}) file.write(part);
  EXPECT_EQ(contents(path("a")), "old");
  file.commit();
  EXPECT_TRUE(contents(path("a")) == '<' + large + '>');
  struct stat status{};
  stat(path("a").c_str(), &status);
  EXPECT_EQ(status.st_mode & 0777, 0640U);
  EXPECT_THAT(listing(), ElementsAre("a"));
}

TEST_F(OutputFileTest, ABadPathFailsAtOnce) {
  EXPECT_THAT([&] { const OutputFile file(path("no/such")); },
              ThrowsMessage<WriteError>(AllOf(HasSubstr("no/such"), HasSubstr("No such file"))));
  EXPECT_THAT([&] { const OutputFile file(path("")); },
              ThrowsMessage<WriteError>(HasSubstr("Is a directory")));
  EXPECT_THROW(OutputFile(""), WriteError);
  EXPECT_THROW(OutputFile(path(std::string(300, 'n'))), WriteError);
}

TEST_F(OutputFileTest, AnAbandonedOrInterruptedFileLeavesThePreviousOne) {
  write_file(path("a"), "old");
  OutputFile(path("a")).write(std::string(200'000, 'x'));
  EXPECT_THAT(listing(), ElementsAre("a"));
  const auto interrupted = [&] {
    OutputFile file(path("a"));
    file.write(std::string(200'000, 'x'));
    raise(SIGKILL);
  };
  EXPECT_EXIT(interrupted(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(contents(path("a")), "old");
}

TEST_F(OutputFileTest, AFullDiskThrowsAndLeavesThePreviousFile) {
  write_file(path("a"), "old");
  {
    const FileSizeLimit limit(1000);
    EXPECT_THROW(write_file(path("a"), std::string(2000, 'x')), WriteError);
  }
  EXPECT_EQ(contents(path("a")), "old");
  EXPECT_THAT(listing(), ElementsAre("a"));
}

TEST_F(OutputFileTest, ATraceHoldsAWriteErrorBackUntilItFinishes) {
  const auto sink = open_trace(path("t.vcd"));
  {
    const FileSizeLimit limit(1000);
    sink->begin(small_header());
    for (int i = 1; i < 50'000; ++i) sink->scratchpad_fill(i, 0, i);
  }
  EXPECT_THROW(sink->finish(50'000), WriteError);
  EXPECT_THAT(listing(), ElementsAre());
}

TEST_F(OutputFileTest, WritesAPipeInPlaceAndSurvivesItsClosing) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  const int reader = open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  write_file(path("pipe"), "hello");
  std::array<char, 16> got{};
  EXPECT_EQ(std::string_view(got.data(), read(reader, got.data(), got.size())), "hello");

  OutputFile file(path("pipe"));
  close(reader);
  file.write("lost");
  EXPECT_THAT([&] { file.commit(); }, ThrowsMessage<WriteError>(HasSubstr("Broken pipe")));
}

TEST_F(OutputFileTest, ARedirectedDescriptorKeepsWhatItHolds) {
  write_file(path("log"), "first ");
  const int log = open(path("log").c_str(), O_WRONLY | O_APPEND);
  write_file("/dev/fd/" + std::to_string(log), "second");
  close(log);
  EXPECT_EQ(contents(path("log")), "first second");
}

TEST_F(OutputFileTest, ALogKeepsWhatWasFlushed) {
  for (const char* line : {"one ", "two "}) {
    OutputFile log(path("log"), OutputFile::Kind::log);
    log.write(line);
    log.flush();
    log.write("never flushed");
  }
  EXPECT_EQ(contents(path("log")), "one two ");
}

TEST_F(OutputFileTest, WritesThroughALink) {
  ASSERT_EQ(symlink("target", path("link").c_str()), 0);
  write_file(path("link"), "one");
  write_file(path("link"), "two");
  EXPECT_EQ(contents(path("target")), "two");
}

}  // namespace
}  // namespace nnpa::traces::testing
