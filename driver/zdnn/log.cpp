// The library's spdlog logger.
#include "log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>

namespace nnpa::zdnn {
namespace {

spdlog::level::level_enum to_spdlog(LogLevel level) {
  switch (level) {
    case LogLevel::fatal: return spdlog::level::critical;
    case LogLevel::error: return spdlog::level::err;
    case LogLevel::warn: return spdlog::level::warn;
    case LogLevel::info: return spdlog::level::info;
    case LogLevel::debug: return spdlog::level::debug;
    case LogLevel::trace: return spdlog::level::trace;
    case LogLevel::off: break;
  }
  return spdlog::level::off;
}

}  // namespace

Log::Log()
    : logger_(std::make_unique<spdlog::logger>("zdnn", std::make_shared<spdlog::sinks::stderr_sink_st>())) {
  logger_->set_pattern("%n: %v");
  // If standard error fails, there is nowhere left to say so.
  logger_->set_error_handler([](const std::string&) {});
  configure({});
}

Log::~Log() = default;

void Log::configure(LogSettings settings) {
  logger_->set_level(to_spdlog(settings.level));
  functions_ = std::move(settings.functions);
}

void Log::write(LogLevel level, std::string_view function, std::string_view message) const {
  if (!functions_.empty() && std::ranges::find(functions_, function) == functions_.end()) return;
  logger_->log(to_spdlog(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace nnpa::zdnn
