// Each setting's key, range and meaning.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/firmware/isa/float16.hpp"
#include "nnpa/firmware/isa/functions.hpp"

namespace nnpa::sim {

struct Settings;

struct SettingField {
  std::string key;
  std::variant<double*, std::uint64_t*, bool*, isa::Generation*, isa::CellFormat*, isa::Accumulation*> value;
  /// For numbers; both ends are allowed.
  double min = 0, max = 0;
  std::string help;
};

/// The fields point into `settings`. Keys of one TOML table are adjacent.
std::vector<SettingField> setting_fields(Settings& settings);

}  // namespace nnpa::sim
