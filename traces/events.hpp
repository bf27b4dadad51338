// The one event stream behind every trace format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nnpa::traces {

using Picoseconds = std::int64_t;

constexpr double to_seconds(Picoseconds time) { return static_cast<double>(time) / 1e12; }

/// The parts of an accelerator.
enum class Unit : std::uint8_t { command, mover, fp16_array, s8_array, activation, write_back };

enum class Stall : std::uint8_t { none, operands, buffer, memory };

/// What a core does while it is not in an instruction.
enum class HostActivity : std::uint8_t { compute, layout };

/// How much a sink wants. Each level includes those before it.
enum class Detail : std::uint8_t { nodes, instructions, micro_ops };

struct Header {
  std::string tool_version;
  /// The model's or the program's name.
  std::string subject;
  /// Every device setting, as key and TOML value.
  std::vector<std::pair<std::string, std::string>> settings;
  int cores = 1;
  int accelerators = 1;
  /// The rooflines. Multiply-adds and bytes per second.
  double peak_fp16_macs = 0, peak_s8_macs = 0, peak_read_bytes = 0;
  /// What DRAM gives one accelerator, in bytes per second. Zero if the trace does not say.
  double peak_dram_bytes = 0;
  /// Whose software ran, such as "onnx-mlir". It is empty for a program that drives the device itself.
  std::string stack;
};

/// A core starts on an ONNX node or a zDNN call, and stays in it until end_node.
struct NodeEvent {
  int core = 0;
  std::string_view name, op;
  /// For an ONNX node: why it runs where it does, and the shapes of its operands, as the user reads them.
  std::string_view reason, shapes;
};

struct HostEvent {
  int core = 0;
  HostActivity activity{};
  std::string_view what;
  Picoseconds duration = 0;
  std::uint64_t macs = 0, bytes = 0;
  /// What the work made DRAM read and write.
  std::uint64_t dram_bytes = 0;
};

/// One execution as its core sees it, call overhead and waiting included.
struct InstructionEvent {
  int core = 0;
  std::string_view function;
  /// Converts a layout, and so counts as layout time.
  bool is_layout = false;
};

struct InstructionTotals {
  int core = 0;
  /// Parts of the execution's time: library call and start-up, and waiting for the arbiter.
  Picoseconds overhead = 0, waiting = 0;
  std::uint64_t fp16_macs = 0, s8_macs = 0;
  /// What the arrays executed, padding included.
  std::uint64_t issued_macs = 0;
  std::uint64_t bytes_read = 0, bytes_written = 0;
  /// What its loads and stores made DRAM read and write.
  std::uint64_t dram_bytes = 0;
};

/// A unit's state from now until its next event: busy with a micro-op, stalled, or (neither) idle.
struct UnitEvent {
  int accelerator = 0;
  Unit unit{};
  std::string_view micro_op;
  Stall stall = Stall::none;
  /// What the micro-op moves to or from memory.
  std::uint64_t bytes = 0;
};

/// Receives events in order of time. Strings are valid only during the call.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual Detail detail() const { return Detail::micro_ops; }

  virtual void begin(const Header& header) = 0;
  virtual void begin_node(Picoseconds time, const NodeEvent& event) = 0;
  virtual void end_node(Picoseconds time, int core) = 0;
  virtual void host(Picoseconds time, const HostEvent& event) = 0;
  virtual void begin_instruction(Picoseconds time, const InstructionEvent& event) = 0;
  virtual void end_instruction(Picoseconds time, const InstructionTotals& totals) = 0;
  virtual void unit(Picoseconds time, const UnitEvent& event) = 0;
  virtual void scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) = 0;
  /// Completes the trace. A file sink that is destroyed without it leaves no file.
  virtual void finish(Picoseconds time) = 0;
};

}  // namespace nnpa::traces
