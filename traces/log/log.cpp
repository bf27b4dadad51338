// Owns the library's spdlog logger.
#include "log.hpp"

#include <pthread.h>
#include <spdlog/logger.h>

#include <atomic>
#include <utility>

#include "logger.hpp"
#include "silence.hpp"

namespace nnpa {
namespace {

/// Null until the host asks for the logger. It is never destroyed, so that exit handlers and threads that
/// outlive main can still run models.
constinit std::atomic<const std::shared_ptr<spdlog::logger>*> the_logger = nullptr;

constinit thread_local bool is_silent = false;

void create_logger() {
  auto logger = std::make_shared<spdlog::logger>("nnpa");
  // spdlog's own handler would print a sink's failure, and the library never prints.
  logger->set_error_handler([](const std::string&) {});
  the_logger = new std::shared_ptr(std::move(logger));
  pthread_atfork(nullptr, nullptr, [] { (*the_logger.load())->set_level(spdlog::level::off); });
}

constexpr spdlog::level::level_enum to_spdlog(log::Level level) {
  switch (level) {
    case log::Level::trace: return spdlog::level::trace;
    case log::Level::debug: return spdlog::level::debug;
    case log::Level::info: return spdlog::level::info;
    case log::Level::warning: return spdlog::level::warn;
    case log::Level::error: return spdlog::level::err;
    case log::Level::off: break;
  }
  return spdlog::level::off;
}

}  // namespace

std::shared_ptr<spdlog::logger> library_logger() {
  // Unlike a static's guard, pthread_once recovers in a child that was forked in the middle of it.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_logger);
  return *the_logger.load();
}

log::Silence::Silence() : was_silent_(std::exchange(is_silent, true)) {}
log::Silence::~Silence() { is_silent = was_silent_; }

bool log::enabled(Level level) {
  const auto* const logger = the_logger.load();
  return logger != nullptr && level != Level::off && (*logger)->should_log(to_spdlog(level)) &&
         !(*logger)->sinks().empty() && !is_silent;
}

void log::write(Level level, std::string_view message) {
  if (!enabled(level)) return;
  (*the_logger.load())->log(to_spdlog(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace nnpa
