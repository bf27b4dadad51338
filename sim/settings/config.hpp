// The settings of a simulated machine.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nnpa::sim {

/// A bad device file, key or value.
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Settings;

/// An immutable, valid set of settings; cheap to copy.
class Config {
 public:
  /// Loads "z16", "z17" or a device file, then applies overrides of the form KEY=VALUE.
  static Config load(const std::string& device, const std::vector<std::string>& overrides = {});
  /// From the text of a device file. `origin` names it in errors.
  static Config parse(std::string_view text, const std::string& origin = "device");
  /// A copy with more overrides.
  Config with(const std::vector<std::string>& overrides) const;

  std::string name() const;
  /// How many accelerators a core can use.
  int accelerators() const;
  /// Every setting, as key and TOML value.
  std::vector<std::pair<std::string, std::string>> values() const;
  /// A complete, commented device file.
  std::string to_toml() const;
  const Settings& settings() const { return *settings_; }

 private:
  explicit Config(std::shared_ptr<const Settings> settings) : settings_(std::move(settings)) {}

  std::shared_ptr<const Settings> settings_;
};

}  // namespace nnpa::sim
