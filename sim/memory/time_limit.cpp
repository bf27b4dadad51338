// Explains a simulated time that is too long.
#include "nnpa/sim/memory/time_limit.hpp"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "nnpa/sim/settings/config.hpp"
#include "nnpa/sim/settings/setting_text.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {

void refuse_time(const Settings& settings, std::string_view work) {
  const char* const preset = settings.generation == isa::Generation::z16 ? "z16" : "z17";
  const auto usual = Config::load(preset).values();
  Settings own = settings;
  const std::vector<SettingField> fields = setting_fields(own);
  std::vector<std::string> changed;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string value = value_text(fields[i]);
    if (value != usual[i].second) changed.push_back(fields[i].key + "=" + value);
  }
  const std::string cause =
      changed.empty() ? "there is too much work"
                      : fmt::format("these settings differ from {}: {}", preset, fmt::join(changed, ", "));
  throw ConfigError(
      fmt::format("the simulated time would overflow in {}: the clock counts at most {:.1f} days; {}", work,
                  traces::to_seconds(kMostTime) / 86400, cause));
}

}  // namespace nnpa::sim
