// Turns a VCD trace back into events.
#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "nnpa/traces/formats/trace_input.hpp"
#include "nnpa/traces/formats/vcd_signals.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

class VcdReader {
 public:
  VcdReader(TraceInput& input, CheckedSink& sink) : input_(input), sink_(sink), fields_(input) {}

  void read() {
    read_header();
    while (!ended_) read_change();
    if (skip_space()) input_.fail("there is more after the end of the trace");
    sink_.finish(now_);
  }

 private:
  struct Value {
    std::uint64_t number = 0;
    std::string text;
    /// A running sum as it stood at the end of the previous instruction.
    std::uint64_t reported = 0;
  };

  struct DeclaredUnit {
    int accelerator = 0;
    Unit unit{};
    std::size_t first_signal = 0;
  };

  static bool is_space(char c) { return static_cast<unsigned char>(c) <= ' '; }

  /// False at the end of the file.
  bool skip_space() {
    for (std::string_view bytes; !(bytes = input_.available()).empty(); input_.skip(1)) {
      if (!is_space(bytes.front())) return true;
    }
    return false;
  }

  /// Valid until the next call. Every whole token has white space after it.
  std::string_view token() {
    input_.start_item();
    skip_space();
    token_.clear();
    for (;;) {
      const std::string_view bytes = input_.available();
      if (bytes.empty()) input_.fail_truncated();
      const std::size_t length = std::find_if(bytes.begin(), bytes.end(), is_space) - bytes.begin();
      input_.skip(length);
      if (length < bytes.size() && token_.empty()) return bytes.substr(0, length);
      token_ += bytes.substr(0, length);
      if (length < bytes.size()) return token_;
    }
  }

  /// The first words of a command, up to its $end, decoded. Those that it lacks are empty.
  std::array<std::string, 4> arguments() {
    std::array<std::string, 4> words;
    std::size_t count = 0;
    for (std::string_view word; (word = token()) != "$end"; ++count) {
      if (count < words.size()) decode_vcd_token(word, words[count]);
    }
    return words;
  }

  void read_header() {
    bool declaring = false;
    for (std::string command; command != "$enddefinitions";) {
      command = token();
      if (!command.starts_with('$')) input_.fail("expected a VCD command, found " + quote_excerpt(command));
      const auto words = arguments();
      const bool is_declaration = command == "$scope" || command == "$var" || command == "$enddefinitions";
      if (is_declaration && !std::exchange(declaring, true)) expect_signals();
      if (command == "$comment" && !declaring) read_comment(words);
      if (command == "$timescale") timescale_ = words[0] + words[1];
      if (command == "$scope") enter_scope(words[1]);
      if (command == "$upscope" && !scope_lengths_.empty()) {
        scope_.resize(scope_lengths_.back());
        scope_lengths_.pop_back();
      }
      if (command == "$var") declare(words[2], scope_ + words[3]);
    }
    if (timescale_ != "1ps") input_.fail("the timescale must be 1 ps, not " + quote_excerpt(timescale_));
    for (const auto& [path, index] : undeclared_) {
      if (!signals_[index].optional) input_.fail("signal " + path + " is not declared");
    }
    sink_.begin(fields_.complete("VCD"));
  }

  void read_comment(const std::array<std::string, 4>& words) {
    if (words[0] == "nnpa-trace") return fields_.set_version(words[1]);
    if (words[0] == "setting") return fields_.add_setting(words[1], words[2]);
    fields_.set(words[0], words[1]);
  }

  void expect_signals() {
    const Header& header = fields_.complete("VCD");
    signals_ = declare_signals(header, {});
    expect_new_signals();
    for (int i = 0; i < header.accelerators; ++i) accelerator_scopes_.emplace(accelerator_scope(i), i);
  }

  void expect_new_signals() {
    for (std::size_t i = values_.size(); i < signals_.size(); ++i) undeclared_.emplace(signals_[i].path, i);
    values_.resize(signals_.size());
  }

  /// Every scope directly inside an accelerator's is a unit, except the scratchpad.
  void expect_unit(const std::string& name) {
    const auto accelerator = accelerator_scopes_.find(scope_);
    if (accelerator == accelerator_scopes_.end() || name == kScratchpadScope) return;
    const std::string scope = scope_ + name + '.';
    if (!unit_scopes_.insert(scope).second) return;
    units_.push_back({accelerator->second, sink_.declare_unit(name), signals_.size()});
    declare_unit_signals(signals_, scope, static_cast<int>(units_.size()) - 1);
    expect_new_signals();
  }

  void enter_scope(const std::string& name) {
    if (scope_.size() + name.size() > 256) input_.fail("a scope's path is too long");
    expect_unit(name);
    scope_lengths_.push_back(scope_.size());
    scope_ += name + '.';
  }

  void declare(const std::string& code, const std::string& path) {
    const auto expected = undeclared_.find(path);
    if (expected == undeclared_.end())
      input_.fail("signal " + quote_excerpt(path) + " is unknown or repeated");
    if (code.size() > 16 || !by_code_.emplace(code, expected->second).second) {
      input_.fail("identifier " + quote_excerpt(code) + " is too long or repeated");
    }
    undeclared_.erase(expected);
  }

  std::uint64_t number(std::string_view word, int base) const {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(word.data() + 1, word.data() + word.size(), value, base);
    if (error != std::errc{} || end != word.data() + word.size()) {
      input_.fail(quote_excerpt(word) + " is not a valid time or value");
    }
    return value;
  }

  std::size_t find_signal(std::string_view code, SignalType type) const {
    const auto found = by_code_.find(std::string(code));
    if (found == by_code_.end()) input_.fail("no signal has the identifier " + quote_excerpt(code));
    if (signals_[found->second].type != type) {
      input_.fail("signal " + signals_[found->second].path + " is given a value of the wrong type");
    }
    return found->second;
  }

  void read_change() {
    const std::string_view word = token();
    switch (word.front()) {
      case '#': {
        const std::uint64_t time = number(word, 10);
        if (time > kMaxTraceTime) input_.fail("the time is out of range");
        if (static_cast<Picoseconds>(time) < now_) input_.fail("time runs backwards");
        now_ = static_cast<Picoseconds>(time);
        return;
      }
      case '0':
      case '1': return changed(find_signal(word.substr(1), SignalType::wire), word.front() - '0');
      case 'b': {
        const std::uint64_t value = number(word, 2);
        return changed(find_signal(token(), SignalType::integer), value);
      }
      case 's': {
        decode_vcd_token(word.substr(1), text_);
        values_[find_signal(token(), SignalType::string)].text.swap(text_);
        return;
      }
      default:
        if (word == "$comment") {
          arguments();
        } else if (word == "$dumpvars" || word == "$end") {
          initial_values_ = word == "$dumpvars";
        } else {
          input_.fail("expected a time or a value change, found " + quote_excerpt(word));
        }
    }
  }

  void changed(std::size_t index, std::uint64_t value) {
    values_[index].number = value;
    if (initial_values_) return;
    const int owner = signals_[index].owner;
    switch (signals_[index].signal) {
      case Signal::recording: ended_ = value == 0; break;
      case Signal::node_active: pass_node(owner, value != 0); break;
      case Signal::host_busy:
        if (value != 0) pass_host(owner);
        break;
      case Signal::instruction_active: pass_instruction(owner, value != 0); break;
      case Signal::unit_busy: pass_unit(owner); break;
      case Signal::scratchpad_fill: sink_.scratchpad_fill(now_, owner, value); break;
      default: break;
    }
  }

  const Value& of_core(int core, Signal signal) const { return values_[SignalIndex::of_core(core, signal)]; }

  void pass_node(int core, bool active) {
    if (!active) return sink_.end_node(now_, core);
    sink_.begin_node(now_,
                     {core, of_core(core, Signal::node_name).text, of_core(core, Signal::node_op).text,
                      of_core(core, Signal::node_reason).text, of_core(core, Signal::node_shapes).text});
  }

  void pass_host(int core) {
    const std::string& name = of_core(core, Signal::host_activity).text;
    const auto activity = find_name<HostActivity>(kActivityNames, name);
    if (!activity) input_.fail("unknown host activity " + quote_excerpt(name));
    sink_.host(now_, {core, *activity, of_core(core, Signal::host_work).text,
                      static_cast<Picoseconds>(of_core(core, Signal::host_duration).number),
                      of_core(core, Signal::host_macs).number, of_core(core, Signal::host_bytes).number,
                      of_core(core, Signal::host_dram_bytes).number});
  }

  void pass_instruction(int core, bool active) {
    if (active) {
      return sink_.begin_instruction(
          now_, {core, of_core(core, Signal::function).text, of_core(core, Signal::is_layout).number != 0});
    }
    TotalValues totals{};
    for (std::size_t i = 0; i < totals.size(); ++i) {
      Value& sum = values_[SignalIndex::of_core(core, Signal::total) + i];
      totals[i] = sum.number - std::exchange(sum.reported, sum.number);
    }
    sink_.end_instruction(now_, totals_of(core, totals));
  }

  void pass_unit(std::size_t index) {
    const DeclaredUnit& unit = units_[index];
    const auto value = [&](Signal signal) -> const Value& {
      return values_[unit.first_signal + index_of(signal) - index_of(Signal::micro_op)];
    };
    const std::string& cause = value(Signal::stall).text;
    const auto stall = find_name<Stall>(kStallNames, cause);
    if (!stall) input_.fail("unknown cause of a stall " + quote_excerpt(cause));
    sink_.unit(now_, {unit.accelerator, unit.unit, value(Signal::micro_op).text, *stall,
                      value(Signal::unit_bytes).number});
  }

  TraceInput& input_;
  CheckedSink& sink_;
  HeaderFields fields_;
  std::string token_, text_, scope_, timescale_;
  std::vector<std::size_t> scope_lengths_;
  std::unordered_map<std::string, int> accelerator_scopes_;
  std::unordered_set<std::string> unit_scopes_;
  std::vector<DeclaredUnit> units_;
  std::vector<SignalDeclaration> signals_;
  std::vector<Value> values_;
  std::unordered_map<std::string, std::size_t> undeclared_, by_code_;
  Picoseconds now_ = 0;
  bool initial_values_ = false, ended_ = false;
};

}  // namespace

void read_vcd(TraceInput& input, CheckedSink& sink) { VcdReader(input, sink).read(); }

}  // namespace nnpa::traces
