// Presets, device files and overrides.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <fstream>
#include <sstream>

#include "nnpa/sim/settings/config.hpp"

namespace nnpa::sim {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string value_of(const Config& config, const std::string& key) {
  for (const auto& [name, value] : config.values()) {
    if (name == key) return value;
  }
  return "missing";
}

TEST(Presets, MarkEveryValueAndSurviveBeingPrinted) {
  for (const char* name : {"z16", "z17"}) {
    const Config preset = Config::load(name);
    std::istringstream lines(preset.to_toml());
    std::size_t settings = 0;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("#") || line.find("  #") == std::string::npos) continue;
      EXPECT_THAT(line, ContainsRegex("  # (published|fitted|assumed): .+"));
      ++settings;
    }
    EXPECT_EQ(settings, preset.values().size());
    EXPECT_EQ(Config::parse(preset.to_toml()).to_toml(), preset.to_toml());
    EXPECT_EQ(preset.name(), name);
  }
}

TEST(DeviceFiles, InheritFromTheirBaseWhateverTheLineEndings) {
  const std::string path = ::testing::TempDir() + "d\xC3\xA9 vice.toml";
  std::ofstream(path) << "\xEF\xBB\xBFversion = 1\r\nname = 'a \"b\"'\r\nbase = "
                         "\"z16\"\r\n[scratchpad]\r\nbytes = 131_072 # why\r\n";
  const Config config = Config::load(path, {"memory.read_gbps = 7.5"});
  std::remove(path.c_str());
  EXPECT_EQ(value_of(config, "scratchpad.bytes"), "131072");
  EXPECT_EQ(value_of(config, "architecture.generation"), "\"z16\"");
  EXPECT_THAT(config.to_toml(), HasSubstr("bytes = 131072  # why\n"));
  EXPECT_THAT(config.to_toml(), HasSubstr("read_gbps = 7.5  # set by the user\n"));
  EXPECT_EQ(Config::parse(config.to_toml()).name(), "a \"b\"");
}

TEST(DeviceFiles, ErrorsNameTheLineAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "f:1: a device file must say 'version = 1'"},
      {"\nversion = 2", "f:2: a device file must say"},
      {"version = 1\n<html>", "f:2: not a TOML device file"},
      {"version = 1\nbase = 'z15'", "f:2: base must be z16 or z17"},
      {"version = 1\rname = 'a'\r", "f:1: a line ends in a bare carriage return"},
      {"version = 1\nname = 3", "f:2: name must be a string"},
      {"version = 1\n[memory]\nread_gbs = 1",
       "f:3: unknown setting 'memory.read_gbs'; did you mean 'memory.read_gbps'?"},
      {"version = 1\nmemory.read_gbps = nan", "f:2: memory.read_gbps must be a number from"},
      {"version = 1\nscratchpad.bytes = [1]", "not 'a list'"},
      {"version = 1\na" + std::string(200, '.'), "f:2: the line has too many dots"}};
  for (const auto& test : cases) {
    EXPECT_THAT([&] { Config::parse(test.first, "f"); }, ThrowsMessage<ConfigError>(HasSubstr(test.second)));
  }
  EXPECT_THAT([] { Config::load("z18"); }, ThrowsMessage<ConfigError>(HasSubstr("'z18' is not z16, z17 or")));
  EXPECT_THAT([] { Config::load("/"); }, ThrowsMessage<ConfigError>(HasSubstr("directory")));
}

TEST(Overrides, AreCheckedAgainstTheDeclarations) {
  const Config z17 = Config::load("z17");
  EXPECT_EQ(value_of(z17.with({"scratchpad.bytes=1.5MiB"}), "scratchpad.bytes"), "1572864");
  const std::pair<std::string, std::string> cases[] = {
      {"scratchpad.bytes", "KEY=VALUE"},
      {"scratchpad.bytes=65535", "a whole number from 65536 to"},
      {"scratchpad.bytes=70000.5", "a whole number"},
      {"memory.read_gbps=0", "a number from 0.1 to"},
      {"memory.read_gbps=10x", "not '10x'"},
      {"architecture.int32_matmul=1", "false or true"},
      {"architecture.cell_format=fp16", "dlfloat16 or binary16"},
      {"architecture.accumulation=fp16", "fp32, dlfloat16_chunked or dlfloat16"},
      {"scratchpad.size=1", "did you mean 'scratchpad.bytes'"},
      {"clock_ghz=1", "did you mean 'accelerator.clock_ghz'"}};
  for (const auto& test : cases) {
    EXPECT_THAT([&] { z17.with({test.first}); }, ThrowsMessage<ConfigError>(HasSubstr(test.second)));
  }
}

}  // namespace
}  // namespace nnpa::sim
