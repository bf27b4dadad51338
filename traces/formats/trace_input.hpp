// What the readers of both trace formats share: the bytes, and the checks on what they say.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "nnpa/traces/events.hpp"
#include "nnpa/traces/formats/unit_list.hpp"

namespace nnpa::traces {

/// Keeps the sum of two times within range.
constexpr Picoseconds kMaxTraceTime = Picoseconds{1} << 61;

/// A file read through a buffer, which knows its place.
class TraceInput {
 public:
  TraceInput(std::string path, std::function<void(double)> progress);
  TraceInput(const TraceInput&) = delete;
  TraceInput& operator=(const TraceInput&) = delete;
  ~TraceInput();

  /// The bytes at hand; empty only at the end of the file.
  std::string_view available() {
    if (rest_.empty()) refill();
    return rest_;
  }
  void skip(std::size_t count) { rest_.remove_prefix(count); }
  /// Call between the items that a reader holds in memory, each of which has a limit on its size.
  void start_item() { refills_in_item_ = 0; }

  /// Throws ReadError, with the place.
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_truncated() const;

 private:
  void refill();

  std::string path_, buffer_;
  std::function<void(double)> progress_;
  int descriptor_;
  std::string_view filled_, rest_;
  std::uint64_t lines_before_ = 0, bytes_before_ = 0;
  int refills_in_item_ = 0;
};

/// Builds a Header from the fields that both formats store as text.
class HeaderFields {
 public:
  explicit HeaderFields(const TraceInput& input) : input_(input) {}

  void set_version(std::string_view text);
  /// Ignores an unknown key.
  void set(std::string_view key, std::string_view value);
  void add_setting(std::string_view key, std::string_view value);
  /// Fails unless there was a version, which is what tells our traces from others.
  const Header& complete(std::string_view format) const;

 private:
  const TraceInput& input_;
  Header header_;
  bool versioned_ = false;
  std::size_t settings_bytes_ = 0;
};

/// Fails on any event that breaks Sink's contract, and passes on the rest.
class CheckedSink final : public Sink {
 public:
  /// `report_units` is as read_trace's `units`.
  CheckedSink(const TraceInput& input, Sink& next, UnitList* report_units)
      : input_(input), next_(next), report_units_(report_units) {}

  /// Call before begin(), for each unit that the trace names. Returns the value for its events.
  Unit declare_unit(std::string_view name);

  void begin(const Header& header) override;
  void begin_node(Picoseconds time, const NodeEvent& event) override;
  void end_node(Picoseconds time, int core) override;
  void host(Picoseconds time, const HostEvent& event) override;
  void begin_instruction(Picoseconds time, const InstructionEvent& event) override;
  void end_instruction(Picoseconds time, const InstructionTotals& totals) override;
  void unit(Picoseconds time, const UnitEvent& event) override;
  void scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) override;
  void finish(Picoseconds time) override;

 private:
  struct Core {
    bool in_node = false, in_instruction = false;
    Picoseconds instruction_start = 0;
  };

  void require(bool condition, std::string_view otherwise) const {
    if (!condition) input_.fail(otherwise);
  }
  void advance(Picoseconds time);
  void advance_accelerator(Picoseconds time, int accelerator);
  /// For the events that cannot happen inside an instruction.
  Core& core_between_instructions(Picoseconds time, int core);
  Core& core_at(Picoseconds time, int core);

  const TraceInput& input_;
  Sink& next_;
  UnitList* report_units_;
  UnitList units_;
  std::vector<Core> cores_;
  int accelerators_ = 0;
  Picoseconds now_ = 0;
};

void read_vcd(TraceInput& input, CheckedSink& sink);
void read_perfetto(TraceInput& input, CheckedSink& sink);

/// Up to 40 bytes of `text`, in quotes, for a message.
std::string quote_excerpt(std::string_view text);

}  // namespace nnpa::traces
