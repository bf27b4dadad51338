// The signals of a VCD trace, declared once for its writer and its reader.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "nnpa/traces/event_names.hpp"

namespace nnpa::traces {

/// An event sets its other signals first and then writes its wire, even if the wire's value stays the same.
enum class Signal : std::uint8_t {
  recording,
  // Of each core.
  node_name,
  node_op,
  node_reason,
  node_shapes,
  node_active,
  host_work,
  host_activity,
  host_duration,
  host_macs,
  host_bytes,
  host_dram_bytes,
  host_busy,
  function,
  is_layout,
  instruction_active,
  total,  ///< One for each of kTotalNames: running sums.
  // Of each unit.
  micro_op,
  stall,
  unit_bytes,
  unit_busy,
  // Of each accelerator.
  scratchpad_fill,
};

enum class SignalType : std::uint8_t { wire, integer, string };

struct SignalDeclaration {
  Signal signal{};
  SignalType type{};
  /// With its scopes, such as "nnpa.core0.node.name".
  std::string path;
  /// The core, the accelerator, or the unit's place among the units of all accelerators.
  int owner = 0;
  /// Traces of the first release lack it, so the reader takes it as empty or zero if it is not declared.
  bool optional = false;
};

/// Where each signal stands in declare_signals().
class SignalIndex {
 public:
  explicit SignalIndex(const Header& header = {}) : first_unit_(of_core(header.cores, Signal::node_name)) {}

  static constexpr std::size_t of_core(int core, Signal signal) { return core * kPerCore + index_of(signal); }
  std::size_t of_unit(std::size_t unit, Signal signal) const {
    return first_unit_ + unit * kPerUnit + unit / kUnits + index_of(signal) - index_of(Signal::micro_op);
  }
  std::size_t of_scratchpad(int accelerator) const {
    return of_unit((accelerator + 1) * kUnits, Signal::micro_op) - 1;
  }

 private:
  static constexpr std::size_t kPerCore = index_of(Signal::total) - 1 + kTotalNames.size();
  static constexpr std::size_t kPerUnit = index_of(Signal::scratchpad_fill) - index_of(Signal::micro_op);

  std::size_t first_unit_;
};

/// The scope in an accelerator's that is not a unit.
constexpr std::string_view kScratchpadScope = "scratchpad";

/// As "nnpa.accelerator0.".
std::string accelerator_scope(int accelerator);

/// Appends the signals of the unit whose scope is `scope`, which ends with a dot.
void declare_unit_signals(std::vector<SignalDeclaration>& signals, const std::string& scope, int owner);

/// The reader passes no units, and adds each one as the trace declares it.
std::vector<SignalDeclaration> declare_signals(const Header& header,
                                               std::span<const std::string_view> units = kUnitNames);

}  // namespace nnpa::traces
