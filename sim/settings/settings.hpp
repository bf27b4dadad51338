// The numbers that describe a machine. sim/settings/setting_fields.cpp gives each its key, range and meaning.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/firmware/isa/functions.hpp"

namespace nnpa::sim {

struct ArraySettings {
  std::uint64_t rows = 0, columns = 0, load_cycles = 0, fill_cycles = 0;
};

struct FunctionSettings {
  double start_cycles = 0, issue_cycles = 0, row_cycles = 0;
};

struct Settings {
  std::string name;
  isa::Generation generation{};
  isa::Extensions extensions;

  double clock_ghz = 0;
  std::uint64_t accelerators = 0;
  struct {
    double start_ns = 0, latency_ns = 0, gbps = 0;
  } remote;
  struct {
    double call_ns = 0, stack_cycles = 0;
    std::uint64_t yield_after_blocks = 0;
  } command;
  std::uint64_t scratchpad_bytes = 0;
  struct {
    double read_gbps = 0, write_gbps = 0, latency_ns = 0, dram_gbps = 0, dram_latency_ns = 0,
           dram_chip_gain = 0;
    std::uint64_t page_cycles = 0, cache_bytes = 0;
  } memory;
  ArraySettings fp16_array, s8_array;
  struct {
    std::uint64_t lanes = 0, fill_cycles = 0;
    double aligned_softmax_share = 0;
  } activation;
  /// In the order of isa::kFunctions.
  std::array<FunctionSettings, isa::kFunctions.size()> functions{};

  struct {
    double clock_ghz = 0, call_ns = 0, cache_gbps = 0, dram_gbps = 0;
    /// By HostKernel.
    std::array<double, 32> item_ps{};
  } host;
  struct {
    double fp16_mac_pj = 0, s8_mac_pj = 0, activation_cycle_pj = 0, cache_byte_pj = 0, dram_byte_pj = 0;
    double accelerator_watts = 0, core_watts = 0;
  } energy;

  /// By key: whether the value is published, fitted or assumed, and from what.
  std::map<std::string, std::string> provenance;

  const FunctionSettings& function(isa::Function code) const { return functions[isa::function_index(code)]; }
};

}  // namespace nnpa::sim
