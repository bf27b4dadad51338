// The log that ZDNN_LOGLEVEL and ZDNN_LOGMODULE control.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace spdlog {
class logger;
}

namespace nnpa::zdnn {

/// Each level includes those before it.
enum class LogLevel : std::uint8_t { off, fatal, error, warn, info, debug, trace };

struct LogSettings {
  LogLevel level = LogLevel::error;
  /// Only these functions are logged; all are if it is empty.
  std::vector<std::string> functions;
};

/// Writes to standard error. It has no lock of its own that a fork could leave held, so it is used only under
/// the library's. It stays out of spdlog's registry, which belongs to the host and is destroyed at exit.
class Log {
 public:
  Log();
  ~Log();

  void configure(LogSettings settings);
  void write(LogLevel level, std::string_view function, std::string_view message) const;

 private:
  std::unique_ptr<spdlog::logger> logger_;
  std::vector<std::string> functions_;
};

}  // namespace nnpa::zdnn
