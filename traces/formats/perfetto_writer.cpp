// Writes events in the Trace Event Format, which Perfetto opens.
#include <algorithm>
#include <cmath>
#include <utility>

#include "nnpa/traces/event_names.hpp"
#include "nnpa/traces/formats/perfetto_tracks.hpp"
#include "nnpa/traces/formats/writer.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

/// Slices are pairs of "B" and "E" events. Those stream in order of time, and they stay properly nested
/// when a viewer rounds our picoseconds to nanoseconds.
class PerfettoWriter final : public TraceWriter {
 public:
  explicit PerfettoWriter(OutputFile file) : TraceWriter(std::move(file)) {}

  void begin(const Header& header) override {
    put(R"({"displayTimeUnit":"ns","otherData":{"nnpa_trace":)");
    put_number(kTraceVersion);
    put_text_field("tool_version", header.tool_version);
    put_text_field("subject", header.subject);
    put_text_field("stack", header.stack);
    put_field("cores", header.cores);
    put_field("accelerators", header.accelerators);
    put_raw_field("peak_fp16_macs", json_number(header.peak_fp16_macs));
    put_raw_field("peak_s8_macs", json_number(header.peak_s8_macs));
    put_raw_field("peak_read_bytes", json_number(header.peak_read_bytes));
    put_raw_field("peak_dram_bytes", json_number(header.peak_dram_bytes));
    put(R"(,"settings":{)");
    std::string_view separator = "\n";
    for (const auto& [key, value] : header.settings) {
      put(std::exchange(separator, ",\n"));
      put(json_string(key) + ':' + json_string(value));
    }
    put("}},\n\"traceEvents\":[");

    name_track("process_name", core_track(0), "cores");
    for (int core = 0; core < header.cores; ++core) {
      name_track("thread_name", core_track(core), "core " + std::to_string(core));
    }
    cores_.resize(header.cores);
    units_.resize(header.accelerators * kUnits);
    for (std::size_t unit = 0; unit < units_.size(); ++unit) {
      if (unit % kUnits == 0) {
        name_track("process_name", unit_track(unit), "accelerator " + std::to_string(unit / kUnits));
      }
      name_track("thread_name", unit_track(unit), kUnitNames[unit % kUnits]);
    }
  }

  void begin_node(Picoseconds time, const NodeEvent& event) override {
    open_core_slice(time, event.core, perfetto::kNode, event.name);
    put(R"(,"args":{"op":)");
    put_string(event.op);
    if (!event.reason.empty()) put_text_field("reason", event.reason);
    if (!event.shapes.empty()) put_text_field("shapes", event.shapes);
    put("}}");
  }

  void end_node(Picoseconds time, int core) override {
    end_host_work_of(core, time);
    close_slice(time, core_track(core));
  }

  void host(Picoseconds time, const HostEvent& event) override {
    open_core_slice(time, event.core, perfetto::kHost, event.what);
    put(R"(,"args":{"activity":)");
    put_string(kActivityNames[index_of(event.activity)]);
    put_field("duration_ps", event.duration);
    put_field("macs", event.macs);
    put_field("bytes", event.bytes);
    if (event.dram_bytes != 0) put_field("dram_bytes", event.dram_bytes);
    put("}}");
    count_dram_traffic(event.core, time, time + event.duration, event.dram_bytes);
    expect_host_end(event.core, time + event.duration);
  }

  void begin_instruction(Picoseconds time, const InstructionEvent& event) override {
    open_core_slice(time, event.core, perfetto::kInstruction, event.function);
    put(event.is_layout ? R"(,"args":{"is_layout":true}})" : "}");
    cores_[event.core].instruction_start = time;
  }

  void end_instruction(Picoseconds time, const InstructionTotals& totals) override {
    end_host_work_of(totals.core, time);
    open_event("E", time, core_track(totals.core));
    const TotalValues values = values_of(totals);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i >= kRequiredTotals && values[i] == 0) continue;
      put(i == 0 ? R"(,"args":{")" : ",\"");
      put(kTotalNames[i]);
      put("\":");
      put_number(values[i]);
    }
    put("}}");
    count_dram_traffic(totals.core, cores_[totals.core].instruction_start + totals.waiting, time,
                       totals.dram_bytes);
  }

  void unit(Picoseconds time, const UnitEvent& event) override {
    end_host_work_until(time);
    const std::size_t unit = index_of(event);
    const Track track = unit_track(unit);
    UnitSlice& slice = units_[unit];
    if (slice.open) close_slice(time, track);
    if (slice.bytes != 0) {
      // A transfer's rate is known only now. Viewers sort events by time.
      const double nanoseconds = static_cast<double>(time - slice.start) / 1e3;
      if (nanoseconds > 0) write_bandwidth(slice.start, unit, static_cast<double>(slice.bytes) / nanoseconds);
      if (event.bytes == 0) write_bandwidth(time, unit, 0);
    }
    slice = {!event.micro_op.empty() || event.stall != Stall::none, time, event.bytes};
    if (!event.micro_op.empty()) {
      open_slice(time, track, perfetto::kMicroOp, event.micro_op);
      if (event.bytes != 0) put_bytes_argument(event.bytes);
      put("}");
    } else if (slice.open) {
      name_.assign(perfetto::kStallPrefix).append(kStallNames[index_of(event.stall)]);
      open_slice(time, track, perfetto::kStall, name_);
      put("}");
    }
  }

  void scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) override {
    end_host_work_until(time);
    open_event("C", time, unit_track(accelerator * kUnits));
    put_text_field("name", perfetto::kScratchpadCounter);
    put_bytes_argument(bytes);
    put("}");
  }

 private:
  struct Track {
    int process, thread;
  };

  struct CoreState {
    Picoseconds instruction_start = 0;
    /// What the core's DRAM counter shows, in GB/s, and when that traffic ends.
    double dram_rate = 0;
    Picoseconds dram_until = 0;
  };

  struct UnitSlice {
    bool open = false;
    Picoseconds start = 0;
    std::uint64_t bytes = 0;
  };

  static Track core_track(int core) { return {perfetto::kCoresProcess, core}; }
  static Track unit_track(std::size_t unit) {
    return {perfetto::kFirstAcceleratorProcess + static_cast<int>(unit / kUnits),
            static_cast<int>(unit % kUnits)};
  }

  void write_host_end(Picoseconds time, int core) override { close_slice(time, core_track(core)); }

  void write_trailer(Picoseconds time) override {
    for (int core = 0; core < std::ssize(cores_); ++core)
      set_dram_rate(core, std::min(cores_[core].dram_until, time), 0);
    open_event("i", time, core_track(0));
    put_text_field("name", perfetto::kEndMarker);
    put(",\"s\":\"p\"}\n]}\n");
  }

  /// The counter drops to zero only before a gap, so that steady traffic takes few events.
  void count_dram_traffic(int core, Picoseconds start, Picoseconds end, std::uint64_t bytes) {
    if (bytes == 0 || end <= start) return;
    const Picoseconds previous_end = std::exchange(cores_[core].dram_until, end);
    if (previous_end < start) set_dram_rate(core, previous_end, 0);
    set_dram_rate(core, start, 1e3 * static_cast<double>(bytes) / static_cast<double>(end - start));
  }

  void set_dram_rate(int core, Picoseconds time, double gigabytes_per_second) {
    if (std::exchange(cores_[core].dram_rate, gigabytes_per_second) == gigabytes_per_second) return;
    write_rate(time, core_track(core), "core " + std::to_string(core) + " DRAM", gigabytes_per_second);
  }

  void write_bandwidth(Picoseconds time, std::size_t unit, double gigabytes_per_second) {
    write_rate(time, unit_track(unit), kUnitNames[unit % kUnits], gigabytes_per_second);
  }

  void write_rate(Picoseconds time, Track track, std::string_view subject, double gigabytes_per_second) {
    open_event("C", time, track);
    put_text_field("name", name_.assign(subject).append(" bandwidth"));
    put(R"(,"args":{"GB/s":)");
    put(json_number(std::round(gigabytes_per_second * 100) / 100));
    put("}}");
  }

  void name_track(std::string_view kind, Track track, std::string_view name) {
    open_event("M", 0, track);
    put_text_field("name", kind);
    put(R"(,"args":{"name":)");
    put_string(name);
    put("}}");
  }

  void open_core_slice(Picoseconds time, int core, std::string_view category, std::string_view name) {
    end_host_work_of(core, time);
    open_slice(time, core_track(core), category, name);
  }

  void open_slice(Picoseconds time, Track track, std::string_view category, std::string_view name) {
    open_event("B", time, track);
    put(R"(,"cat":")");
    put(category);
    put(R"(","name":)");
    put_string(name);
  }

  void close_slice(Picoseconds time, Track track) {
    open_event("E", time, track);
    put("}");
  }

  /// Leaves the event's object open.
  void open_event(std::string_view phase, Picoseconds time, Track track) {
    put(std::exchange(event_opening_, ",\n{\"ph\":\""));
    put(phase);
    put(R"(","pid":)");
    put_number(track.process);
    put(R"(,"tid":)");
    put_number(perfetto::thread_id(track.process, track.thread));
    // Microseconds, with six decimals so that no picosecond is lost.
    put(R"(,"ts":)");
    put_number(time / 1'000'000);
    std::array<char, 7> decimals{};
    std::to_chars(decimals.begin(), decimals.end(), 1'000'000 + time % 1'000'000);
    decimals[0] = '.';
    put({decimals.data(), decimals.size()});
  }

  void put_string(std::string_view text) {
    escaped_.clear();
    append_json_string(escaped_, text);
    put(escaped_);
  }

  void put_raw_field(std::string_view key, std::string_view json) {
    put(",\"");
    put(key);
    put("\":");
    put(json);
  }

  void put_field(std::string_view key, std::uint64_t value) {
    put_raw_field(key, "");
    put_number(value);
  }

  void put_text_field(std::string_view key, std::string_view text) {
    put_raw_field(key, "");
    put_string(text);
  }

  void put_bytes_argument(std::uint64_t bytes) {
    put(R"(,"args":{"bytes":)");
    put_number(bytes);
    put("}");
  }

  std::vector<CoreState> cores_;
  std::vector<UnitSlice> units_;
  std::string_view event_opening_ = "\n{\"ph\":\"";
  std::string name_, escaped_;
};

}  // namespace

std::unique_ptr<Sink> make_perfetto_writer(OutputFile file) {
  return std::make_unique<PerfettoWriter>(std::move(file));
}

}  // namespace nnpa::traces
