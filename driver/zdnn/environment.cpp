// Reads the ZDNN_* and NNPA_SIM_* variables.
#include "environment.hpp"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <initializer_list>

#include "status.hpp"

namespace nnpa::zdnn {
namespace {

/// Makes every instruction yield at its first chance.
constexpr const char* kYieldAtOnce = "command.yield_after_blocks=1";

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

[[noreturn]] void refuse(const char* name, const std::string& expected) {
  throw std::invalid_argument(std::string(name) + " is '" + variable(name) + "'; expected " + expected);
}

std::vector<std::string> split(const std::string& text, const char* separators) {
  std::vector<std::string> parts;
  for (std::size_t end = 0, begin = 0;
       (begin = text.find_first_not_of(separators, end)) != std::string::npos;) {
    end = text.find_first_of(separators, begin);
    parts.push_back(text.substr(begin, end - begin));
  }
  return parts;
}

/// The position of the variable's value among `words`, in any case.
std::optional<int> choice(const char* name, std::initializer_list<const char*> words) {
  const std::string value = variable(name);
  const auto* const found =
      std::ranges::find_if(words, [&](const char* word) { return strcasecmp(word, value.c_str()) == 0; });
  return found != words.end() ? std::optional<int>(found - words.begin()) : std::nullopt;
}

bool switch_is_on(const char* name) {
  const auto position = choice(name, {"1", "true", "on", "0", "false", "off", ""});
  if (!position) refuse(name, "1 or 0");
  return *position < 3;
}

/// Zero for anything but a positive number.
int positive(const std::string& text) {
  int number = 0;
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end ? std::max(number, 0) : 0;
}

InjectedFailure read_injected_failure() {
  constexpr const char* kName = "NNPA_SIM_FAIL";
  std::vector<std::string> parts = split(variable(kName), ":");
  if (parts.empty()) return {};
  if (parts.size() == 2) parts.emplace(parts.begin());
  if (parts.size() != 3 || !(parts[0].empty() || parts[0].starts_with("zdnn_")) || positive(parts[1]) == 0 ||
      !parse_status(parts[2])) {
    refuse(kName, "[FUNCTION:]N:STATUS, as in zdnn_add:3:ZDNN_ALLOCATION_FAILURE");
  }
  return {parts[0], static_cast<std::uint64_t>(positive(parts[1])), *parse_status(parts[2])};
}

SimulationSettings read_simulation_settings() {
  SimulationSettings simulation;
  if (!variable("NNPA_SIM_DEVICE").empty()) simulation.device = variable("NNPA_SIM_DEVICE");
  simulation.overrides = split(variable("NNPA_SIM_SET"), ",");
  if (switch_is_on("NNPA_SIM_PARTIAL")) simulation.overrides.emplace_back(kYieldAtOnce);
  simulation.trace = variable("NNPA_SIM_TRACE");
  if (!variable("NNPA_SIM_MODE").empty()) {
    const auto mode = choice("NNPA_SIM_MODE", {"full", "functional", "timing", "lockstep"});
    if (!mode) refuse("NNPA_SIM_MODE", "full, functional, timing or lockstep");
    simulation.mode = static_cast<sim::Mode>(*mode);
  }
  if (const std::string threads = variable("NNPA_SIM_THREADS"); !threads.empty()) {
    simulation.threads = positive(threads);
    if (simulation.threads == 0) refuse("NNPA_SIM_THREADS", "a positive number");
  }
  return simulation;
}

}  // namespace

LogSettings read_log_settings() {
  LogSettings log{.functions = split(variable("ZDNN_LOGMODULE"), ", ")};
  // A program set up for IBM's library must run here too, so a bad value of one of its variables is ignored.
  if (const auto level =
          choice("ZDNN_LOGLEVEL", {"off", "fatal", "error", "warn", "info", "debug", "trace"})) {
    log.level = static_cast<LogLevel>(*level);
  }
  return log;
}

void Environment::read() {
  *this = {};
  diagnosed_status = parse_status(variable("ZDNN_STATUS_DIAG"));
  precheck = choice("ZDNN_ENABLE_PRECHECK", {"true"}).has_value();

  simulation = read_simulation_settings();
  poison = switch_is_on("NNPA_SIM_POISON");
  failure = read_injected_failure();
}

}  // namespace nnpa::zdnn
