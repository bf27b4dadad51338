// A setting's value as text, in both directions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nnpa/sim/settings/setting_fields.hpp"

namespace nnpa::sim {

/// As TOML.
std::string value_text(const SettingField& field);

/// The values that the field takes, in words.
std::string range_text(const SettingField& field);

/// Quotes are optional, and a whole number may end in KiB, MiB or GiB. Throws ConfigError.
void assign_text(const SettingField& field, std::string_view text);

/// Throws a ConfigError that suggests the nearest key.
const SettingField& find_field(const std::vector<SettingField>& fields, std::string_view key);

std::string_view trim(std::string_view text);

}  // namespace nnpa::sim
