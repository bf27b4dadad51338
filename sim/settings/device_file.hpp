// Reads device files: the only code that sees the TOML parser.
#pragma once

#include <string>
#include <string_view>

namespace nnpa::sim {

struct Settings;

inline constexpr int kDeviceFileVersion = 1;

/// A preset's name, or the path of a device file. Throws ConfigError.
Settings load_device(const std::string& device);

/// `origin` names the text in errors, and the device if the text does not. Throws ConfigError.
Settings parse_device(std::string_view text, const std::string& origin);

}  // namespace nnpa::sim
