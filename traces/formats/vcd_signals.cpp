// Names the VCD signals, in the order of the Signal enumeration.
#include "nnpa/traces/formats/vcd_signals.hpp"

namespace nnpa::traces {

std::string accelerator_scope(int accelerator) {
  return "nnpa.accelerator" + std::to_string(accelerator) + '.';
}

void declare_unit_signals(std::vector<SignalDeclaration>& signals, const std::string& scope, int owner) {
  signals.push_back({Signal::micro_op, SignalType::string, scope + "micro_op", owner});
  signals.push_back({Signal::stall, SignalType::string, scope + "stall", owner});
  signals.push_back({Signal::unit_bytes, SignalType::integer, scope + "bytes", owner});
  signals.push_back({Signal::unit_busy, SignalType::wire, scope + "busy", owner});
}

std::vector<SignalDeclaration> declare_signals(const Header& header,
                                               std::span<const std::string_view> units) {
  using enum SignalType;
  std::vector<SignalDeclaration> signals{{Signal::recording, wire, "nnpa.recording"}};
  std::string scope;
  int owner = 0;
  const auto add = [&](Signal signal, SignalType type, std::string_view name) {
    signals.push_back({signal, type, scope + std::string(name), owner});
  };
  const auto add_optional = [&](Signal signal, SignalType type, std::string_view name) {
    add(signal, type, name);
    signals.back().optional = true;
  };
  for (; owner < header.cores; ++owner) {
    scope = "nnpa.core" + std::to_string(owner) + '.';
    add(Signal::node_name, string, "node.name");
    add(Signal::node_op, string, "node.op");
    add_optional(Signal::node_reason, string, "node.reason");
    add_optional(Signal::node_shapes, string, "node.shapes");
    add(Signal::node_active, wire, "node.active");
    add(Signal::host_work, string, "host.work");
    add(Signal::host_activity, string, "host.activity");
    add(Signal::host_duration, integer, "host.duration_ps");
    add(Signal::host_macs, integer, "host.macs");
    add(Signal::host_bytes, integer, "host.bytes");
    add_optional(Signal::host_dram_bytes, integer, "host.dram_bytes");
    add(Signal::host_busy, wire, "host.busy");
    add(Signal::function, string, "instruction.function");
    add(Signal::is_layout, wire, "instruction.is_layout");
    add(Signal::instruction_active, wire, "instruction.active");
    scope += "totals.";
    for (std::size_t i = 0; i < kTotalNames.size(); ++i) {
      add(Signal::total, integer, kTotalNames[i]);
      signals.back().optional = i >= kRequiredTotals;
    }
  }
  for (int accelerator = 0; accelerator < header.accelerators; ++accelerator) {
    scope = accelerator_scope(accelerator);
    owner = static_cast<int>(accelerator * units.size());
    for (const std::string_view unit : units)
      declare_unit_signals(signals, scope + std::string(unit) + '.', owner++);
    owner = accelerator;
    add(Signal::scratchpad_fill, integer, std::string(kScratchpadScope) + ".fill_bytes");
  }
  return signals;
}

}  // namespace nnpa::traces
