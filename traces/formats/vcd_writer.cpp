// Writes events as a Value Change Dump (IEEE 1364, with GTKWave's string signals).
#include <algorithm>
#include <utility>

#include "nnpa/traces/formats/vcd_signals.hpp"
#include "nnpa/traces/formats/writer.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

/// Letters only: some readers take a '$' or '#' in an identifier for the start of a command.
std::string identifier_code(std::size_t index) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  std::string code;
  do {
    code += kLetters[index % kLetters.size()];
    index /= kLetters.size();
  } while (index != 0);
  return code;
}

class VcdWriter final : public TraceWriter {
 public:
  explicit VcdWriter(OutputFile file) : TraceWriter(std::move(file)) {}

  void begin(const Header& header) override {
    put("$version nnpa-sim ");
    put_token(header.tool_version);
    put(" $end\n");
    put_comment({"nnpa-trace", std::to_string(kTraceVersion)});
    put_comment({"tool_version", header.tool_version});
    put_comment({"subject", header.subject});
    put_comment({"stack", header.stack});
    put_comment({"cores", std::to_string(header.cores)});
    put_comment({"accelerators", std::to_string(header.accelerators)});
    put_comment({"peak_fp16_macs", json_number(header.peak_fp16_macs)});
    put_comment({"peak_s8_macs", json_number(header.peak_s8_macs)});
    put_comment({"peak_read_bytes", json_number(header.peak_read_bytes)});
    put_comment({"peak_dram_bytes", json_number(header.peak_dram_bytes)});
    for (const auto& [key, value] : header.settings) put_comment({"setting", key, value});
    put("$timescale 1 ps $end\n");

    index_ = SignalIndex(header);
    for (const SignalDeclaration& signal : declare_signals(header)) {
      wires_.push_back({' ' + identifier_code(wires_.size()) + '\n', signal.type});
      declare(signal, identifier_code(wires_.size() - 1));
    }
    enter_scope("");
    put("$enddefinitions $end\n");
  }

  void begin_node(Picoseconds time, const NodeEvent& event) override {
    const auto at = core_at(time, event.core);
    set_text(at(Signal::node_name), event.name);
    set_text(at(Signal::node_op), event.op);
    set_text(at(Signal::node_reason), event.reason);
    set_text(at(Signal::node_shapes), event.shapes);
    write_bit(at(Signal::node_active), true);
  }

  void end_node(Picoseconds time, int core) override {
    const auto at = core_at(time, core);
    for (const Signal signal :
         {Signal::node_name, Signal::node_op, Signal::node_reason, Signal::node_shapes}) {
      set_text(at(signal), "");
    }
    write_bit(at(Signal::node_active), false);
  }

  void host(Picoseconds time, const HostEvent& event) override {
    const auto at = core_at(time, event.core);
    set_text(at(Signal::host_work), event.what);
    set_text(at(Signal::host_activity), kActivityNames[index_of(event.activity)]);
    set_number(at(Signal::host_duration), event.duration);
    set_number(at(Signal::host_macs), event.macs);
    set_number(at(Signal::host_bytes), event.bytes);
    set_number(at(Signal::host_dram_bytes), event.dram_bytes);
    write_bit(at(Signal::host_busy), true);
    expect_host_end(event.core, time + event.duration);
  }

  void begin_instruction(Picoseconds time, const InstructionEvent& event) override {
    const auto at = core_at(time, event.core);
    set_text(at(Signal::function), event.function);
    if (event.is_layout) write_bit(at(Signal::is_layout), true);
    write_bit(at(Signal::instruction_active), true);
  }

  void end_instruction(Picoseconds time, const InstructionTotals& totals) override {
    const auto at = core_at(time, totals.core);
    set_text(at(Signal::function), "");
    if (wires_[at(Signal::is_layout)].number != 0) write_bit(at(Signal::is_layout), false);
    std::size_t sum = at(Signal::total);
    for (const std::uint64_t value : values_of(totals)) {
      set_number(sum, wires_[sum].number + value);
      ++sum;
    }
    write_bit(at(Signal::instruction_active), false);
  }

  void unit(Picoseconds time, const UnitEvent& event) override {
    end_host_work_until(time);
    move_to(time);
    const std::size_t unit = index_of(event);
    set_text(index_.of_unit(unit, Signal::micro_op), event.micro_op);
    set_text(index_.of_unit(unit, Signal::stall), kStallNames[index_of(event.stall)]);
    set_number(index_.of_unit(unit, Signal::unit_bytes), event.bytes);
    write_bit(index_.of_unit(unit, Signal::unit_busy), !event.micro_op.empty());
  }

  void scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) override {
    end_host_work_until(time);
    move_to(time);
    write_number(index_.of_scratchpad(accelerator), bytes);
  }

 private:
  struct Wire {
    /// A space, the identifier and a newline.
    std::string suffix;
    SignalType type{};
    std::uint64_t number = 0;
    std::string text;
  };

  struct CoreSignals {
    int core;
    std::size_t operator()(Signal signal) const { return SignalIndex::of_core(core, signal); }
  };

  void write_host_end(Picoseconds time, int core) override {
    move_to(time);
    const CoreSignals at{core};
    set_text(at(Signal::host_work), "");
    set_text(at(Signal::host_activity), "");
    for (const Signal signal :
         {Signal::host_duration, Signal::host_macs, Signal::host_bytes, Signal::host_dram_bytes}) {
      set_number(at(signal), 0);
    }
    write_bit(at(Signal::host_busy), false);
  }

  void write_trailer(Picoseconds time) override {
    move_to(time);
    write_bit(index_of(Signal::recording), false);
  }

  CoreSignals core_at(Picoseconds time, int core) {
    end_host_work_of(core, time);
    move_to(time);
    return {core};
  }

  void move_to(Picoseconds time) {
    if (time == now_) return;
    put("#");
    put_number(time);
    put("\n");
    if (std::exchange(now_, time) < 0) write_initial_values();
  }

  void write_initial_values() {
    put("$dumpvars\n");
    for (std::size_t i = 0; i < wires_.size(); ++i) {
      switch (wires_[i].type) {
        case SignalType::wire: write_bit(i, i == index_of(Signal::recording)); break;
        case SignalType::integer: write_number(i, 0); break;
        case SignalType::string: write_text(i, ""); break;
      }
    }
    put("$end\n");
  }

  void write_bit(std::size_t index, bool value) {
    wires_[index].number = value ? 1 : 0;
    put(value ? "1" : "0");
    put(std::string_view(wires_[index].suffix).substr(1));
  }

  void write_number(std::size_t index, std::uint64_t value) {
    wires_[index].number = value;
    put("b");
    put_number(value, 2);
    put(wires_[index].suffix);
  }

  void write_text(std::size_t index, std::string_view text) {
    wires_[index].text = text;
    put("s");
    put_token(text);
    put(wires_[index].suffix);
  }

  void set_number(std::size_t index, std::uint64_t value) {
    if (wires_[index].number != value) write_number(index, value);
  }

  void set_text(std::size_t index, std::string_view text) {
    if (wires_[index].text != text) write_text(index, text);
  }

  void put_token(std::string_view text) {
    token_.clear();
    append_vcd_token(token_, text);
    put(token_);
  }

  void put_comment(std::initializer_list<std::string_view> words) {
    put("$comment");
    for (const std::string_view word : words) {
      put(" ");
      put_token(word);
    }
    put(" $end\n");
  }

  void declare(const SignalDeclaration& signal, std::string_view code) {
    constexpr std::array<std::string_view, 3> kKinds{"$var wire 1 ", "$var integer 64 ", "$var string 1 "};
    const std::string_view path = signal.path;
    const std::size_t name = path.rfind('.') + 1;
    enter_scope(path.substr(0, name));
    for (const std::string_view part : {kKinds[index_of(signal.type)], code, {" "}, path.substr(name)})
      put(part);
    put(" $end\n");
  }

  /// `scope` is a path in which each name ends with a dot.
  void enter_scope(std::string_view scope) {
    while (!scope.starts_with(scope_)) {
      scope_.pop_back();
      scope_.erase(scope_.rfind('.') + 1);
      put("$upscope $end\n");
    }
    while (scope_.size() < scope.size()) {
      const std::size_t dot = scope.find('.', scope_.size());
      put("$scope module ");
      put(scope.substr(scope_.size(), dot - scope_.size()));
      put(" $end\n");
      scope_ = scope.substr(0, dot + 1);
    }
  }

  SignalIndex index_;
  std::vector<Wire> wires_;
  std::string scope_, token_;
  Picoseconds now_ = -1;
};

}  // namespace

std::unique_ptr<Sink> make_vcd_writer(OutputFile file) {
  return std::make_unique<VcdWriter>(std::move(file));
}

}  // namespace nnpa::traces
