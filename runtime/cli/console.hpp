// Standard output, messages, and progress on a terminal.
#pragma once

#include <chrono>
#include <csignal>
#include <string>
#include <string_view>

namespace nnpa::cli {

/// To standard output. Throws traces::WriteError if that fails, as when a pipe has closed.
void print(std::string_view text);
/// To standard error, as "nnpa-sim: label: message". Commands use log.hpp, which heeds --log-level.
void print_message(std::string_view label, std::string_view message);

/// Whether writing to `path` writes to standard output.
bool is_standard_output(const std::string& path);
/// Text for people. It goes to standard error if a file for scripts takes standard output.
void print_summary(std::string_view text, bool standard_output_is_taken);

/// A bar on standard error, if that is a terminal and the work takes long enough to need one.
class Progress {
 public:
  explicit Progress(std::string label);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// From 0 to 1. Cheap enough to call often.
  void update(double share);

 private:
  std::string label_;
  bool on_terminal_;
  std::chrono::steady_clock::time_point start_, next_draw_;
};

/// While it lives, Ctrl-C erases the progress bar and ends the process. Unfinished files vanish by
/// themselves.
class InterruptHandler {
 public:
  InterruptHandler();
  InterruptHandler(const InterruptHandler&) = delete;
  InterruptHandler& operator=(const InterruptHandler&) = delete;
  ~InterruptHandler();

 private:
  struct sigaction previous_{};
};

}  // namespace nnpa::cli
