// Chooses a trace's format, reads its options, and fans events out.
#include "nnpa/traces/formats/trace_file.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "nnpa/traces/event_names.hpp"
#include "nnpa/traces/formats/filter.hpp"
#include "nnpa/traces/formats/writer.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

class FanOut final : public Sink {
 public:
  explicit FanOut(std::vector<std::unique_ptr<Sink>> sinks) : sinks_(std::move(sinks)) {}

  Detail detail() const override {
    Detail most = Detail::nodes;
    for (const auto& sink : sinks_) most = std::max(most, sink->detail());
    return most;
  }

  void begin(const Header& header) override { pass(Detail::nodes, &Sink::begin, header); }
  void begin_node(Picoseconds time, const NodeEvent& event) override {
    pass(Detail::nodes, &Sink::begin_node, time, event);
  }
  void end_node(Picoseconds time, int core) override { pass(Detail::nodes, &Sink::end_node, time, core); }
  void host(Picoseconds time, const HostEvent& event) override {
    pass(Detail::instructions, &Sink::host, time, event);
  }
  void begin_instruction(Picoseconds time, const InstructionEvent& event) override {
    pass(Detail::instructions, &Sink::begin_instruction, time, event);
  }
  void end_instruction(Picoseconds time, const InstructionTotals& totals) override {
    pass(Detail::instructions, &Sink::end_instruction, time, totals);
  }
  void unit(Picoseconds time, const UnitEvent& event) override {
    pass(Detail::micro_ops, &Sink::unit, time, event);
  }
  void scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) override {
    pass(Detail::micro_ops, &Sink::scratchpad_fill, time, accelerator, bytes);
  }

  /// One trace that fails does not cost the others.
  void finish(Picoseconds time) override {
    std::exception_ptr first_error;
    for (const auto& sink : sinks_) {
      try {
        sink->finish(time);
      } catch (const std::exception&) {
        if (!first_error) first_error = std::current_exception();
      }
    }
    if (first_error) std::rethrow_exception(first_error);
  }

 private:
  template <typename Method, typename... Arguments>
  void pass(Detail level, Method method, const Arguments&... arguments) {
    for (const auto& sink : sinks_) {
      if (level <= sink->detail()) (*sink.*method)(arguments...);
    }
  }

  std::vector<std::unique_ptr<Sink>> sinks_;
};

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         std::equal(extension.rbegin(), extension.rend(), path.rbegin(),
                    [](char lower, unsigned char any) { return lower == std::tolower(any); });
}

}  // namespace

Detail parse_detail(std::string_view text) {
  if (const auto detail = find_name<Detail>(kDetailNames, text)) return *detail;
  throw std::invalid_argument("unknown level of detail '" + printable(text) +
                              "'; use nodes, instructions or micro-ops");
}

Picoseconds parse_time(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 6> kTimeUnits{
      {{"ps", 1}, {"ns", 1e3}, {"us", 1e6}, {"\u00b5s", 1e6}, {"ms", 1e9}, {"s", 1e12}}};
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  std::string_view unit = text.substr(end - text.data());
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  if (error == std::errc{} && value == 0 && unit.empty()) return 0;
  for (const auto& [name, scale] : kTimeUnits) {
    if (error == std::errc{} && unit == name && value >= 0 && value * scale < 9e18) {
      return std::llround(value * scale);
    }
  }
  throw std::invalid_argument("'" + printable(text) + "' is not a time such as 200us or 1.5ms");
}

std::unique_ptr<Sink> open_trace(const std::string& path, const TraceOptions& options) {
  check_window(options);
  if (has_extension(path, ".vcd")) return filter_events(make_vcd_writer(OutputFile(path)), options);
  if (has_extension(path, ".json")) return filter_events(make_perfetto_writer(OutputFile(path)), options);
  throw std::invalid_argument("cannot tell the format of trace '" + path +
                              "': its name must end in .vcd (GTKWave) or .json (Perfetto)");
}

std::unique_ptr<Sink> fan_out(std::vector<std::unique_ptr<Sink>> sinks) {
  return std::make_unique<FanOut>(std::move(sinks));
}

std::unique_ptr<Sink> open_traces(const std::vector<std::string>& paths, const TraceOptions& options) {
  if (paths.empty()) return nullptr;
  if (paths.size() == 1) return open_trace(paths.front(), options);
  std::vector<std::unique_ptr<Sink>> sinks;
  sinks.reserve(paths.size());
  for (const std::string& path : paths) sinks.push_back(open_trace(path, options));
  return fan_out(std::move(sinks));
}

}  // namespace nnpa::traces
