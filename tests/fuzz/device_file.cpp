// Fuzzes the device-file reader, and checks that settings it accepts survive being printed and read.
#include <cstdlib>
#include <optional>

#include "nnpa/sim/settings/config.hpp"
#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using nnpa::sim::Config;
  std::optional<Config> config;
  try {
    config = Config::parse(std::string(data, data + size));
  } catch (const nnpa::sim::ConfigError&) {
    return 0;
  }
  if (Config::parse(config->to_toml()).values() != config->values()) std::abort();
  return 0;
}
