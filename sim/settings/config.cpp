// Loads, overrides and prints the settings of a machine.
#include "nnpa/sim/settings/config.hpp"

#include <fmt/core.h>

#include "nnpa/sim/settings/device_file.hpp"
#include "nnpa/sim/settings/setting_text.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {
namespace {

std::shared_ptr<const Settings> overridden(Settings settings, const std::vector<std::string>& overrides) {
  const std::vector<SettingField> fields = setting_fields(settings);
  for (const std::string_view assignment : overrides) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) {
      throw ConfigError(fmt::format("a setting is given as KEY=VALUE, not '{}'", assignment));
    }
    const SettingField& field = find_field(fields, trim(assignment.substr(0, equals)));
    assign_text(field, assignment.substr(equals + 1));
    settings.provenance[field.key] = "set by the user";
  }
  return std::make_shared<const Settings>(std::move(settings));
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_plain = code >= 0x20 && code != 0x7F && letter != '"' && letter != '\\';
    quoted += is_plain ? std::string(1, letter) : fmt::format("\\u{:04X}", code);
  }
  return quoted + '"';
}

}  // namespace

Config Config::load(const std::string& device, const std::vector<std::string>& overrides) {
  return Config(overridden(load_device(device), overrides));
}

Config Config::parse(std::string_view text, const std::string& origin) {
  return Config(overridden(parse_device(text, origin), {}));
}

Config Config::with(const std::vector<std::string>& overrides) const {
  return Config(overridden(*settings_, overrides));
}

std::string Config::name() const { return settings_->name; }

int Config::accelerators() const { return static_cast<int>(settings_->accelerators); }

std::vector<std::pair<std::string, std::string>> Config::values() const {
  Settings copy = *settings_;
  std::vector<std::pair<std::string, std::string>> values;
  for (const SettingField& field : setting_fields(copy)) values.emplace_back(field.key, value_text(field));
  return values;
}

std::string Config::to_toml() const {
  Settings copy = *settings_;
  std::string text = fmt::format(
      "# A device file for nnpa-sim. A setting that is left out takes its value from the base preset.\n"
      "version = {}\nname = {}\nbase = \"{}\"\n",
      kDeviceFileVersion, toml_string(copy.name), copy.generation == isa::Generation::z16 ? "z16" : "z17");
  std::string table;
  for (const SettingField& field : setting_fields(copy)) {
    const std::size_t dot = field.key.rfind('.');
    if (table != field.key.substr(0, dot)) {
      table = field.key.substr(0, dot);
      text += fmt::format("\n[{}]\n", table);
    }
    text += fmt::format("# {} ({})\n{} = {}  # {}\n", field.help, range_text(field),
                        field.key.substr(dot + 1), value_text(field), copy.provenance[field.key]);
  }
  return text;
}

}  // namespace nnpa::sim
