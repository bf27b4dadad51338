// See support.hpp.
#include "traces/support.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "nnpa/traces/event_names.hpp"
#include "nnpa/traces/formats/reader.hpp"

namespace nnpa::traces::testing {
namespace {

class Transcript final : public Sink {
 public:
  std::vector<std::string> lines;

  void begin(const Header& h) override {
    add(0, "begin", h.tool_version, h.subject, h.cores, h.accelerators, h.peak_fp16_macs, h.peak_s8_macs,
        h.peak_read_bytes, h.peak_dram_bytes, h.stack);
    for (const auto& [key, value] : h.settings)
      lines.back().append(" ").append(key).append("=").append(value);
  }
  void begin_node(Picoseconds t, const NodeEvent& e) override {
    add(t, "node", e.core, e.name, e.op);
    if (!e.reason.empty() || !e.shapes.empty()) add(t, "described", e.reason, "|", e.shapes);
  }
  void end_node(Picoseconds t, int core) override { add(t, "end_node", core); }
  void host(Picoseconds t, const HostEvent& e) override {
    add(t, "host", e.core, kActivityNames[index_of(e.activity)], e.what, e.duration, e.macs, e.bytes);
    if (e.dram_bytes != 0) add(t, "dram", e.dram_bytes);
  }
  void begin_instruction(Picoseconds t, const InstructionEvent& e) override {
    add(t, "instruction", e.core, e.function, e.is_layout);
  }
  void end_instruction(Picoseconds t, const InstructionTotals& e) override {
    add(t, "end_instruction", e.core, e.overhead, e.waiting, e.fp16_macs, e.s8_macs, e.issued_macs,
        e.bytes_read, e.bytes_written);
    if (e.dram_bytes != 0) add(t, "dram", e.dram_bytes);
  }
  void unit(Picoseconds t, const UnitEvent& e) override {
    const std::string_view name = kUnitNames[index_of(e.unit)];
    if (lines.back() == join(t, name, e.accelerator, "idle")) lines.pop_back();
    if (e.micro_op.empty() && e.stall == Stall::none) return add(t, name, e.accelerator, "idle");
    add(t, name, e.accelerator, e.micro_op.empty() ? kStallNames[index_of(e.stall)] : e.micro_op, e.bytes);
  }
  void scratchpad_fill(Picoseconds t, int accelerator, std::uint64_t bytes) override {
    add(t, "fill", accelerator, bytes);
  }
  void finish(Picoseconds t) override { add(t, "finish"); }

 private:
  template <typename... Parts>
  static std::string join(Picoseconds time, const Parts&... parts) {
    std::ostringstream line;
    line << time;
    ((line << ' ' << parts), ...);
    return line.str();
  }
  template <typename... Parts>
  void add(Picoseconds time, const Parts&... parts) {
    lines.push_back(join(time, parts...));
  }
};

}  // namespace

ScratchTest::ScratchTest() : folder_(::testing::TempDir() + "nnpa traces XXXXXX") {
  EXPECT_NE(mkdtemp(folder_.data()), nullptr);
}

ScratchTest::~ScratchTest() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::vector<std::string> ScratchTest::listing() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_))
    names.push_back(entry.path().filename());
  return names;
}

std::string ScratchTest::record(const std::string& name, const std::function<void(Sink&)>& script,
                                const TraceOptions& options) const {
  script(*open_trace(path(name), options));
  return path(name);
}

std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::vector<std::string> events_of(const std::function<void(Sink&)>& script) {
  Transcript transcript;
  script(transcript);
  return transcript.lines;
}

std::vector<std::string> events_in(const std::string& path) {
  return events_of([&](Sink& sink) { read_trace(path, sink); });
}

Header small_header(int cores, int accelerators) {
  return {"1.2", "small",      {{"name", "\"toy chip\""}, {"memory.read_gbps", "1000.5"}},
          cores, accelerators, 2e12,
          8e12,  1e12,         1e11,
          "toy"};
}

void three_nodes(Sink& sink) {
  sink.begin(small_header());
  sink.begin_node(0, {0, "dense", "MatMul"});
  sink.host(0, {0, HostActivity::layout, "tile", 1000, 0, 64});
  sink.begin_instruction(1000, {0, "matmul"});
  sink.unit(1500, {0, Unit::mover, "load", Stall::none, 1000});
  sink.unit(1500, {0, Unit::fp16_array, "", Stall::operands});
  sink.scratchpad_fill(1500, 0, 4096);
  sink.unit(2500, {0, Unit::mover});
  sink.unit(2500, {0, Unit::fp16_array, "multiply"});
  sink.unit(4500, {0, Unit::fp16_array});
  sink.unit(4500, {0, Unit::write_back, "store", Stall::none, 200});
  sink.unit(5000, {0, Unit::write_back});
  sink.scratchpad_fill(5000, 0, 0);
  sink.end_instruction(5000, {0, 500, 0, 3000, 0, 4000, 1000, 200});
  sink.end_node(5000, 0);

  sink.begin_node(5000, {0, "add", "Add"});
  sink.begin_instruction(5000, {0, "add"});
  sink.unit(5500, {0, Unit::mover, "load", Stall::none, 1200});
  sink.unit(6700, {0, Unit::mover});
  sink.unit(6700, {0, Unit::activation, "vector"});
  sink.unit(7000, {0, Unit::activation});
  sink.end_instruction(7000, {0, 500, 0, 0, 0, 0, 1200, 0});
  sink.begin_instruction(7000, {0, "transform", true});
  sink.end_instruction(7400, {0, 300});
  sink.end_node(7400, 0);

  sink.begin_node(7400, {0, "argmax", "ArgMax"});
  sink.host(7400, {0, HostActivity::compute, "ArgMax", 2600, 7, 32});
  sink.end_node(10000, 0);
  sink.finish(10000);
}

void random_stream(Sink& sink, unsigned seed) {
  constexpr int kCores = 3, kAccelerators = 2;
  const auto pick = [&](int count) { return rand_r(&seed) % count; };
  const auto large = [&] { return std::uint64_t{1} * pick(1 << 30) * pick(1 << 30) * 15; };
  struct Core {
    bool in_node = false, in_instruction = false;
    Picoseconds since = 0, busy_until = 0;
  };
  std::vector<Core> cores(kCores);
  std::vector<bool> active(kAccelerators * kUnits);
  sink.begin(small_header(kCores, kAccelerators));
  // Late enough that a double would lose picoseconds.
  Picoseconds now = seed % 2 == 0 ? 0 : 123'456'789'012'345'678;
  for (int step = 0; step < 600; ++step, now += pick(3) * pick(2'000'000)) {
    const int index = pick(kCores);
    Core& core = cores[index];
    if (const std::size_t unit = pick(4 * kUnits); unit < active.size()) {
      const int state = pick(active[unit] ? 3 : 2);
      active[unit] = state != 2;
      sink.unit(now, state == 0
                         ? unit_event(unit, pick(2) != 0 ? "load" : "load b", Stall::none, pick(3) * 4096)
                         : unit_event(unit, "",
                                      state == 1 ? static_cast<Stall>(1 + pick(kStallNames.size() - 1))
                                                 : Stall::none));
      sink.scratchpad_fill(now, pick(kAccelerators), step + 1);
    } else if (now < core.busy_until) {
      continue;
    } else if (std::exchange(core.in_instruction, false)) {
      const Picoseconds third = (now - core.since) / 3;
      sink.end_instruction(
          now, {index, third, third / 2, large(), large(), large(), large(), large(), pick(2) * large()});
    } else if (const int choice = pick(3); choice == 0) {
      if (core.in_node) sink.end_node(now, index);
      if (!core.in_node)
        sink.begin_node(now, {index, "n" + std::to_string(pick(3)), "Op", pick(2) == 0 ? "" : "a reason",
                              std::to_string(step)});
      core.in_node = !core.in_node;
    } else if (choice == 1) {
      core.busy_until = now + pick(2) * pick(5'000'000);
      sink.host(now, {index, static_cast<HostActivity>(pick(2)), "work", core.busy_until - now, large(),
                      large(), pick(2) * large()});
    } else {
      sink.begin_instruction(now, {index, "mul", pick(2) == 0});
      core = {core.in_node, true, now};
    }
  }
  now += 5'000'000;
  for (std::size_t unit = 0; unit < active.size(); ++unit) {
    if (active[unit]) sink.unit(now, unit_event(unit));
  }
  for (int index = 0; index < kCores; ++index) {
    if (cores[index].in_instruction) sink.end_instruction(now, {index});
    if (cores[index].in_node) sink.end_node(now, index);
  }
  sink.finish(now);
}

}  // namespace nnpa::traces::testing
