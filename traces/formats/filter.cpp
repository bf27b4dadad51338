// Remembers what is in progress before the window opens, and ends it all when the window closes.
#include "nnpa/traces/formats/filter.hpp"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "nnpa/traces/event_names.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

/// Past this many nodes, the rest are described at every run, so that memory stays bounded.
constexpr std::size_t kMaxDescribedNodes = 100'000;

std::size_t hash_texts(std::string_view first, std::string_view second) {
  constexpr std::hash<std::string_view> kHash;
  return kHash(first) * 31 + kHash(second);
}

class EventFilter final : public Sink {
 public:
  EventFilter(std::unique_ptr<Sink> next, TraceOptions options)
      : next_(std::move(next)),
        options_(std::move(options)),
        first_ran_(options_.first_node.empty()),
        last_ran_(options_.last_node.empty()),
        phase_(first_ran_ && options_.from == 0 ? Phase::open : Phase::before) {}

  Detail detail() const override { return options_.detail; }

  void begin(const Header& header) override {
    cores_.resize(header.cores);
    units_.resize(header.accelerators * kUnits);
    fills_.resize(header.accelerators);
    next_->begin(header);
  }

  void begin_node(Picoseconds time, const NodeEvent& event) override {
    end_node(time, event.core);
    if (!accept(time, event.core, cores_.size())) return;
    if (!first_ran_ && event.name == options_.first_node) {
      first_ran_ = true;
      if (time >= options_.from && time < options_.to) open_window(time);
    }
    Core& core = cores_[event.core];
    core.in_last_node = first_ran_ && !last_ran_ && event.name == options_.last_node;
    if (time >= options_.to) return;
    core.in_node = true;
    if (phase_ == Phase::open) return pass_node(time, event);
    core.name = event.name;
    core.op = event.op;
    core.reason = event.reason;
    core.shapes = event.shapes;
  }

  void end_node(Picoseconds time, int index) override {
    if (!accept(time, index, cores_.size())) return;
    leave_node(time, index);
    if (std::exchange(cores_[index].in_last_node, false)) {
      last_ran_ = true;
      options_.to = std::min(options_.to, time);
    }
  }

  void host(Picoseconds time, const HostEvent& event) override {
    if (!accept_start(Detail::instructions, time, event.core, cores_.size())) return;
    if (phase_ == Phase::open) return pass_host(time, time, event);
    Core& core = cores_[event.core];
    core.host_start = time;
    core.host = event;
    core.host.what = core.what = event.what;
  }

  void begin_instruction(Picoseconds time, const InstructionEvent& event) override {
    if (!accept_start(Detail::instructions, time, event.core, cores_.size())) return;
    leave_instruction(time, {event.core});
    Core& core = cores_[event.core];
    core.in_instruction = true;
    core.instruction_start = time;
    if (phase_ == Phase::open) return next_->begin_instruction(time, event);
    core.instruction = event;
    core.instruction.function = core.function = event.function;
  }

  void end_instruction(Picoseconds time, const InstructionTotals& totals) override {
    if (!accept(time, totals.core, cores_.size())) return;
    const bool cut = cores_[totals.core].instruction_start < opened_at_;
    leave_instruction(time, cut ? InstructionTotals{totals.core} : totals);
  }

  void unit(Picoseconds time, const UnitEvent& event) override {
    if (!accept_start(Detail::micro_ops, time, event.accelerator, fills_.size())) return;
    UnitState& unit = units_[index_of(event)];
    const bool active = !event.micro_op.empty() || event.stall != Stall::none;
    if (!std::exchange(unit.active, active) && !active) return;
    if (phase_ == Phase::open) return next_->unit(time, event);
    unit.micro_op = event.micro_op;
    unit.stall = event.stall;
  }

  void scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) override {
    if (!accept_start(Detail::micro_ops, time, accelerator, fills_.size())) return;
    if (std::exchange(fills_[accelerator], bytes) == bytes) return;
    if (phase_ == Phase::open) next_->scratchpad_fill(time, accelerator, bytes);
  }

  void finish(Picoseconds time) override {
    accept(time, 0, cores_.size());
    if (fault_ != nullptr) throw std::logic_error(std::string("cannot complete the trace: ") + fault_);
    if (!first_ran_) throw never_ran(options_.first_node, "");
    if (!last_ran_)
      throw never_ran(options_.last_node, options_.first_node.empty() ? "" : " after its first");
    if (phase_ == Phase::before) {
      throw std::invalid_argument("the trace's window holds nothing of this run, which lasted " +
                                  format_time(to_seconds(time)));
    }
    if (phase_ == Phase::open) close_window(time);
    next_->finish(std::min(time, options_.to));
  }

 private:
  enum class Phase : std::uint8_t { before, open, closed };

  /// The texts and events are kept only before the window opens.
  struct Core {
    bool in_node = false, in_last_node = false, in_instruction = false;
    Picoseconds host_start = 0, instruction_start = 0;
    std::string name, op, reason, shapes, what, function;
    HostEvent host;
    InstructionEvent instruction;
  };

  struct UnitState {
    bool active = false;
    std::string micro_op;
    Stall stall{};
  };

  static std::invalid_argument never_ran(const std::string& node, const char* when) {
    return std::invalid_argument("the trace's window names node '" + printable(node) +
                                 "', which did not run" + when +
                                 "; it may have been folded, or fused into another");
  }

  /// Moves the clock to `time`, across the window's edges. False for an event that breaks Sink's contract.
  bool accept(Picoseconds time, int index, std::size_t count) {
    if (time < now_) fault_ = "its events are out of order";
    if (index < 0 || static_cast<std::size_t>(index) >= count)
      fault_ = "its header lacks a core or accelerator";
    if (fault_ != nullptr) return false;
    if (phase_ == Phase::before && first_ran_ && time > options_.from && now_ <= options_.from &&
        options_.from < options_.to) {
      open_window(options_.from);
    }
    if (phase_ == Phase::open && time > options_.to) close_window(options_.to);
    now_ = time;
    return true;
  }

  bool accept_start(Detail level, Picoseconds time, int index, std::size_t count) {
    return level <= options_.detail && accept(time, index, count) && time < options_.to;
  }

  void open_window(Picoseconds time) {
    phase_ = Phase::open;
    opened_at_ = time;
    for (int index = 0; index < std::ssize(cores_); ++index) {
      const Core& core = cores_[index];
      if (core.in_node) pass_node(time, {index, core.name, core.op, core.reason, core.shapes});
      if (core.host_start + core.host.duration > time) pass_host(time, core.host_start, core.host);
      if (core.in_instruction) next_->begin_instruction(time, core.instruction);
    }
    for (std::size_t index = 0; index < units_.size(); ++index) {
      const UnitState& unit = units_[index];
      if (unit.active) next_->unit(time, unit_event(index, unit.micro_op, unit.stall));
    }
    for (int index = 0; index < std::ssize(fills_); ++index) {
      if (fills_[index] != 0) next_->scratchpad_fill(time, index, fills_[index]);
    }
  }

  void close_window(Picoseconds time) {
    for (std::size_t index = 0; index < units_.size(); ++index) {
      if (units_[index].active) next_->unit(time, unit_event(index));
    }
    for (int index = 0; index < std::ssize(cores_); ++index) leave_node(time, index);
    phase_ = Phase::closed;
  }

  void leave_instruction(Picoseconds time, const InstructionTotals& totals) {
    if (std::exchange(cores_[totals.core].in_instruction, false) && phase_ == Phase::open) {
      next_->end_instruction(time, totals);
    }
  }

  void leave_node(Picoseconds time, int index) {
    leave_instruction(time, {index});
    if (std::exchange(cores_[index].in_node, false) && phase_ == Phase::open) next_->end_node(time, index);
  }

  /// A loop or a load runs each node many times, and its reason and shapes would be most of the trace.
  void pass_node(Picoseconds time, NodeEvent event) {
    if (!event.reason.empty() || !event.shapes.empty()) {
      const std::size_t node = hash_texts(event.name, event.op),
                        text = hash_texts(event.reason, event.shapes);
      if (const auto known = described_.find(node); known != described_.end()) {
        if (std::exchange(known->second, text) == text) event.reason = event.shapes = {};
      } else if (described_.size() < kMaxDescribedNodes) {
        described_.emplace(node, text);
      }
    }
    next_->begin_node(time, event);
  }

  void pass_host(Picoseconds time, Picoseconds start, HostEvent event) {
    const Picoseconds inside = std::min(start + event.duration, options_.to) - time;
    if (inside != event.duration) event = {event.core, event.activity, event.what, inside};
    next_->host(time, event);
  }

  std::unique_ptr<Sink> next_;
  TraceOptions options_;
  bool first_ran_, last_ran_;
  Phase phase_;
  Picoseconds now_ = 0, opened_at_ = 0;
  const char* fault_ = nullptr;
  std::vector<Core> cores_;
  std::vector<UnitState> units_;
  std::vector<std::uint64_t> fills_;
  /// From the hash of a node's name and operator to that of the reason and shapes that were passed on last.
  std::unordered_map<std::size_t, std::size_t> described_;
};

}  // namespace

void check_window(const TraceOptions& options) {
  if (options.from < 0 || options.from >= options.to) {
    throw std::invalid_argument("the trace's window must end after it starts");
  }
}

std::unique_ptr<Sink> filter_events(std::unique_ptr<Sink> next, const TraceOptions& options) {
  return std::make_unique<EventFilter>(std::move(next), options);
}

}  // namespace nnpa::traces
