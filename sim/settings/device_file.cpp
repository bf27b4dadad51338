// Device files and the embedded presets.
#include "nnpa/sim/settings/device_file.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "nnpa/sim/settings/config.hpp"
#include "nnpa/sim/settings/setting_text.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {
namespace {

constexpr std::string_view kZ16Preset =
#include "z16.toml.inc"
    ;
constexpr std::string_view kZ17Preset =
#include "z17.toml.inc"
    ;
constexpr std::size_t kMaxFileBytes = 1 << 20;
/// toml++ recurses once for each part of a dotted key, without a limit of its own.
constexpr std::size_t kMaxDotsInLine = 100;

class DeviceReader {
 public:
  DeviceReader(std::string_view text, const std::string& origin) : origin_(origin) {
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      lines_.push_back(line);
      if (trim(line).find('\r') != std::string_view::npos) {
        fail(lines_.size(), "a line ends in a bare carriage return; TOML needs LF or CRLF line ends");
      }
      if (static_cast<std::size_t>(std::ranges::count(line, '.')) > kMaxDotsInLine) {
        fail(lines_.size(), "the line has too many dots for a device file");
      }
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
    try {
      root_ = toml::parse(text);
    } catch (const toml::parse_error& error) {
      fail(error.source().begin.line, fmt::format("not a TOML device file: {}", error.description()));
    }
    if (root_["version"].value_exact<std::int64_t>() != kDeviceFileVersion) {
      fail(line_of("version"), fmt::format("a device file must say 'version = {}'", kDeviceFileVersion));
    }
    root_.erase("version");
  }

  /// Removes a string from the top of the file.
  std::string take_string(std::string_view key, const std::string& fallback) {
    if (!root_.contains(key)) return fallback;
    const std::optional<std::string> value = root_[key].value_exact<std::string>();
    if (!value) fail(line_of(key), fmt::format("{} must be a string", key));
    root_.erase(key);
    return *value;
  }

  Settings read_over(Settings settings) {
    settings.name = take_string("name", origin_);
    read_table(root_, "", setting_fields(settings), settings);
    return settings;
  }

  std::size_t line_of(std::string_view key) const {
    return root_.contains(key) ? root_.get(key)->source().begin.line : 1;
  }

  [[noreturn]] void fail(std::size_t line, std::string_view message) const {
    throw ConfigError(fmt::format("{}:{}: {}", origin_, line, message));
  }

 private:
  static std::string text_of(const toml::node& node) {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
    if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
    if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
    return node.is_array() ? "a list" : "a date or time";
  }

  /// The comment after a value says where it came from.
  std::string comment_on(std::size_t line) const {
    const std::string_view text = line - 1 < lines_.size() ? lines_[line - 1] : "";
    const std::size_t mark = text.find('#');
    return std::string(mark == std::string_view::npos ? "set by the user" : trim(text.substr(mark + 1)));
  }

  void read_table(const toml::table& table, const std::string& prefix,
                  const std::vector<SettingField>& fields, Settings& settings) const {
    for (const auto& [name, node] : table) {
      const std::string key = prefix + std::string(name.str());
      if (const toml::table* inner = node.as_table()) {
        read_table(*inner, key + ".", fields, settings);
        continue;
      }
      const std::size_t line = node.source().begin.line;
      try {
        assign_text(find_field(fields, key), text_of(node));
      } catch (const ConfigError& error) {
        fail(line, error.what());
      }
      settings.provenance[key] = comment_on(line);
    }
  }

  std::string origin_;
  std::vector<std::string_view> lines_;
  toml::table root_;
};

bool is_preset(const std::string& name) { return name == "z16" || name == "z17"; }

Settings preset(const std::string& name) {
  return DeviceReader(name == "z16" ? kZ16Preset : kZ17Preset, name).read_over({});
}

std::string read_device_text(const std::string& path) {
  const auto refuse = [&](const std::string& cause) {
    return ConfigError(fmt::format("device '{}' is not z16, z17 or a readable device file: {}", path, cause));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
  if (!file) throw refuse(std::generic_category().message(errno));
  std::string text(kMaxFileBytes + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (std::ferror(file.get()) != 0) throw refuse(std::generic_category().message(errno));
  if (text.size() > kMaxFileBytes) throw refuse("it is larger than 1 MiB");
  return text;
}

}  // namespace

Settings parse_device(std::string_view text, const std::string& origin) {
  DeviceReader reader(text, origin);
  const std::size_t line = reader.line_of("base");
  const std::string base = reader.take_string("base", "z17");
  if (!is_preset(base)) reader.fail(line, fmt::format("base must be z16 or z17, not '{}'", base));
  return reader.read_over(preset(base));
}

Settings load_device(const std::string& device) {
  return is_preset(device) ? preset(device) : parse_device(read_device_text(device), device);
}

}  // namespace nnpa::sim
