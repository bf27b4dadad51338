#include "nnpa/runtime/cli/console.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/traces/output_file.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kEraseLine = "\r\x1B[K";

std::atomic<bool> bar_is_shown{false};

/// Safe in a signal handler.
void erase_bar() {
  if (!bar_is_shown.exchange(false)) return;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kEraseLine.data(), kEraseLine.size());
}

void to_standard_error(std::string_view text) {
  try {
    traces::write_file("/dev/fd/2", text);
  } catch (const traces::WriteError&) {  // NOLINT(bugprone-empty-catch): there is nowhere left to say it.
  }
}

void on_interrupt(int number) {
  erase_bar();
  // Dying of the signal tells a calling shell to stop too.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void print(std::string_view text) {
  erase_bar();
  traces::write_file("-", text);
}

void print_message(std::string_view label, std::string_view message) {
  std::string lines = text("nnpa-sim: ", label, ": ");
  while (!message.empty()) {
    const std::size_t end = std::min(message.find('\n'), message.size());
    lines += traces::printable(message.substr(0, end)) + '\n';
    message.remove_prefix(std::min(end + 1, message.size()));
  }
  erase_bar();
  to_standard_error(lines);
}

bool is_standard_output(const std::string& path) {
  struct stat file{}, output{};
  return path == "-" ||
         (path != "/dev/null" && stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
          file.st_dev == output.st_dev && file.st_ino == output.st_ino);
}

void print_summary(std::string_view text, bool standard_output_is_taken) {
  erase_bar();
  standard_output_is_taken ? to_standard_error(text) : print(text);
}

Progress::Progress(std::string label)
    : label_(std::move(label)),
      on_terminal_(isatty(STDERR_FILENO) == 1),
      start_(std::chrono::steady_clock::now()),
      next_draw_(start_ + 500ms) {}

Progress::~Progress() { erase_bar(); }

void Progress::update(double share) {
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + 100ms;
  constexpr int kWidth = 30;
  share = std::clamp(share, 0.0, 1.0);
  const int filled = static_cast<int>(share * kWidth);
  bar_is_shown = true;
  to_standard_error(text(kEraseLine, label_, " [", std::string(filled, '#'),
                         std::string(kWidth - filled, '.'), "] ", static_cast<int>(share * 100), "%  ",
                         (now - start_) / 1s, " s"));
}

InterruptHandler::InterruptHandler() {
  sigaction(SIGINT, nullptr, &previous_);
  // A job that a shell started in the background must go on ignoring Ctrl-C.
  if (previous_.sa_handler != SIG_IGN) std::signal(SIGINT, on_interrupt);
}

InterruptHandler::~InterruptHandler() { sigaction(SIGINT, &previous_, nullptr); }

}  // namespace nnpa::cli
