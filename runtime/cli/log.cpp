#include "nnpa/runtime/cli/log.hpp"

#include <pthread.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/sink.h>

#include <algorithm>

#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/traces/log/logger.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

constexpr const char* kCommandLoggerName = "nnpa-sim";

/// Prints through the console, which makes way for a message in the progress bar's line. It keeps no state,
/// so it needs no lock, and is safe on any thread and after a fork.
class ConsoleSink : public spdlog::sinks::sink {
 public:
  void log(const spdlog::details::log_msg& message) override {
    const std::string_view words(message.payload.data(), message.payload.size());
    const spdlog::string_view_t name = spdlog::level::to_string_view(message.level);
    const std::string_view label(name.data(), name.size());
    if (message.logger_name == kCommandLoggerName) {
      print_message(message.level == spdlog::level::info ? "note" : label, words);
    } else {
      // A message of the library is one line, whatever the names in it hold.
      print_message(label, traces::printable(words));
    }
  }
  void flush() override {}
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}
};

spdlog::logger& command_logger() {
  static spdlog::logger logger(kCommandLoggerName, std::make_shared<ConsoleSink>());
  return logger;
}

void log_as_command(spdlog::level::level_enum level, std::string_view message) {
  command_logger().log(level, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace

void log_error(std::string_view message) { log_as_command(spdlog::level::err, message); }
void log_warning(std::string_view message) { log_as_command(spdlog::level::warn, message); }
void log_note(std::string_view message) { log_as_command(spdlog::level::info, message); }

void set_log_level(const std::string& name) {
  const std::vector<std::string> names = {"trace", "debug", "info", "warning", "error", "off"};
  if (std::ranges::find(names, name) == names.end())
    fail("unknown level '", name, "'", suggestion(name, names));
  static spdlog::level::level_enum chosen = spdlog::level::off;
  chosen = spdlog::level::from_str(name);
  command_logger().set_level(std::min(chosen, spdlog::level::err));

  const auto apply_to_library = [] { library_logger()->set_level(chosen); };
  apply_to_library();
  if (!library_logger()->sinks().empty()) return;
  library_logger()->sinks() = command_logger().sinks();
  // The library turns its log off in a child of fork. Our sink is safe there, so a sweep's workers may log.
  pthread_atfork(nullptr, nullptr, apply_to_library);
}

}  // namespace nnpa::cli
