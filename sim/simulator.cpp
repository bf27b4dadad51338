// Takes an instruction through the firmware to the SystemC model and the datapath.
#include "nnpa/sim/simulator.hpp"

#include <cstring>
#include <utility>

#include "nnpa/firmware/program.hpp"
#include "nnpa/firmware/validate.hpp"
#include "nnpa/sim/address_map.hpp"
#include "nnpa/sim/datapath/datapath.hpp"
#include "nnpa/sim/memory/time_limit.hpp"
#include "nnpa/sim/model/machine.hpp"
#include "nnpa/sim/recording.hpp"
#include "nnpa/sim/stats_collector.hpp"

namespace nnpa::sim {
namespace {

class OneTask final : public CoreScript {
 public:
  explicit OneTask(const Task& task) : task_(task) {}

  bool next(int /*core*/, Picoseconds /*now*/, Task& task) override {
    task = std::exchange(task_, {});
    return !task.jobs.empty();
  }

 private:
  Task task_;
};

}  // namespace

struct Simulator::State {
  State(Config machine_config, Mode initial_mode) : config(std::move(machine_config)), mode(initial_mode) {}

  Picoseconds now() const { return totals.device + totals.layout + totals.host; }

  /// Validates a block, and adds its instruction to `jobs` if it is accepted.
  isa::Completion admit(isa::Function function, const isa::ParameterBlock& block) {
    const isa::Instruction instruction = isa::decode(function, block);
    const auto access = mode == Mode::timing ? firmware::Access::addresses_only : firmware::Access::data;
    isa::Completion completion =
        firmware::validate(instruction, isa::block_format(block), capabilities, access);
    if (completion.condition != isa::ConditionCode::complete) return completion;
    Job& job = jobs.emplace_back(Job{.instruction = instruction,
                                     .moves_data = mode == Mode::lockstep,
                                     .progress = firmware::load_progress(block)});
    for (std::size_t i = 0; i < firmware::kOperands; ++i)
      job.footprint.addresses[i] =
          address_map.translate(Address::of(firmware::tensor_of(instruction, i).data));
    if (job.progress.is_partial() && job.footprint.addresses == interrupted.addresses)
      job.footprint = interrupted;
    return completion;
  }

  /// Executes `jobs` once, or until they are complete. Returns the range-violation flag.
  bool run(bool repeats) {
    if (mode != Mode::functional) {
      if (recorder.is_on() && !jobs[0].progress.is_partial()) recorder.jobs(jobs, repeats);
      simulate(repeats);
      if (jobs[0].progress.is_partial()) interrupted = jobs[0].footprint;
    } else if (!repeats) {
      untimed_program.start(jobs[0].instruction, firmware_target(settings), jobs[0].progress.next_tile);
      jobs[0].progress.next_tile = untimed_program.next_tile();
    }
    // A program may not look at the outputs of a partial instruction, so the fast path computes them at the
    // end.
    const bool computes = mode == Mode::full || mode == Mode::functional;
    bool violation = false;
    for (const Job& job : jobs) {
      violation |= job.progress.range_violation;
      if (computes && !job.progress.is_partial())
        violation |= datapath::execute(job.instruction, settings.extensions);
    }
    return violation;
  }

  void simulate(bool repeats) {
    const Picoseconds start = now();
    stats.begin_jobs(0, start, jobs);
    OneTask script({.jobs = jobs, .repeats = repeats});
    machine.run(script, start, stats.sink);
    const Activity activity = stats.end_jobs(0, start, jobs);
    (is_layout(jobs[0]) ? totals.layout : totals.device) += activity.time;
    totals.fp16_macs += activity.fp16_macs;
    totals.s8_macs += activity.s8_macs;
  }

  void replay_jobs(const Recording::Entry& entry) {
    jobs.clear();
    for (const Recording::Call& call : entry.calls) jobs.push_back(call.job());
    do {
      jobs[0].activity = {};
      simulate(/*repeats=*/entry.kind == Recording::Entry::Kind::side_by_side);
    } while (jobs[0].progress.is_partial());
  }

  /// This core waits for its instructions, so its own work has DRAM to itself and needs no SystemC process.
  void time_host_work(traces::HostActivity activity, std::string_view what, const HostWork& work,
                      std::span<const Access> accesses) {
    const HostTime time = run_host_work(settings, machine.hierarchy().cache, work, accesses);
    if (work.kernel == HostKernel::none) return;
    stats.host(now(), host_event(0, activity, what, work, time));
    (activity == traces::HostActivity::layout ? totals.layout : totals.host) += time.alone;
  }

  const Config config;
  const Settings& settings = config.settings();
  const firmware::Capabilities capabilities =
      firmware::capabilities(settings.generation, settings.extensions);
  Mode mode;
  Totals totals;
  StatsCollector stats{settings};
  AddressMap address_map;
  Machine machine{settings, 1};
  /// Tells functional mode where an execution would end.
  firmware::Program untimed_program;
  std::vector<Job> jobs;
  /// That of the last instruction to end with condition code 3, for the execution that continues it.
  Footprint interrupted;
  std::vector<Access> translated;
  Recorder recorder;
};

Simulator::Simulator(const Config& config, Mode mode) : state_(std::make_unique<State>(config, mode)) {}

Simulator::~Simulator() = default;

isa::Completion Simulator::execute(isa::Function function, isa::ParameterBlock& block) {
  if (function == isa::Function::query) {
    std::memcpy(static_cast<void*>(&block), &state_->capabilities.query, sizeof(isa::QueryBlock));
    return {};
  }
  state_->jobs.clear();
  isa::Completion completion = state_->admit(function, block);
  if (state_->jobs.empty()) return completion;

  completion.range_violation = state_->run(/*repeats=*/false);
  const firmware::Progress& progress = state_->jobs[0].progress;
  firmware::save_progress(progress, block);
  if (progress.is_partial()) completion.condition = isa::ConditionCode::partial;
  return completion;
}

isa::Completion Simulator::execute_side_by_side(std::span<const isa::Instruction> instructions) {
  state_->jobs.clear();
  for (const isa::Instruction& instruction : instructions) {
    if (instruction.function == isa::Function::query) continue;
    isa::Completion completion = state_->admit(instruction.function, isa::encode(instruction));
    if (completion.condition == isa::ConditionCode::rejected) return completion;
  }
  return {.range_violation = !state_->jobs.empty() && state_->run(/*repeats=*/true)};
}

isa::Extensions Simulator::extensions() const { return state_->settings.extensions; }

const Config& Simulator::config() const { return state_->config; }

void Simulator::run_on_host(traces::HostActivity activity, std::string_view what, const HostWork& work) {
  run_on_host(activity, what, work, {});
}

void Simulator::run_on_host(traces::HostActivity activity, std::string_view what, const HostWork& work,
                            std::span<const Access> accesses) {
  if (state_->mode == Mode::functional) return;
  std::vector<Access>& translated = state_->translated;
  translated.assign(accesses.begin(), accesses.end());
  for (Access& access : translated) access.address = state_->address_map.translate(access.address);
  if (state_->recorder.is_on()) state_->recorder.host(activity, what, work, translated);
  state_->time_host_work(activity, what, work, translated);
}

Picoseconds Simulator::price(const HostWork& work) const {
  const Picoseconds time = run_host_work(state_->settings, state_->machine.hierarchy().cache, work, {}).alone;
  check_time(time, state_->settings, "host work");
  return time;
}

void Simulator::map_memory(const std::byte* buffer, std::uint64_t bytes, Address address) {
  state_->address_map.map(buffer, bytes, address);
}

void Simulator::unmap_memory(const std::byte* buffer) { state_->address_map.unmap(buffer); }

void Simulator::discard(const std::byte* buffer, std::uint64_t bytes) {
  state_->machine.hierarchy().cache.discard(state_->address_map.translate(Address::of(buffer)), bytes);
}

void Simulator::empty_cache() { state_->machine.hierarchy().cache.clear(); }

void Simulator::set_weight_footprint(std::uint64_t /*bytes*/) {}
void Simulator::declare_weights(const std::byte* /*address*/, std::uint64_t /*bytes*/) {}
void Simulator::forget_weights(const std::byte* /*address*/) {}

Mode Simulator::mode() const { return state_->mode; }
void Simulator::set_mode(Mode mode) { state_->mode = mode; }
Picoseconds Simulator::now() const { return state_->now(); }
const Totals& Simulator::totals() const { return state_->totals; }
const Counters& Simulator::counters() const { return state_->stats.counters; }

void Simulator::reset() {
  state_->totals = {};
  state_->stats.reset();
}

void Simulator::start_recording() { state_->recorder.start(); }

std::shared_ptr<const Recording> Simulator::stop_recording() { return state_->recorder.stop(); }

void Simulator::replay(const Recording& recording, const std::function<void()>& after_each_node) {
  using Kind = Recording::Entry::Kind;
  traces::Sink* const sink = state_->stats.sink;
  for (std::size_t i = 0; i < recording.size(); ++i) {
    switch (const Recording::Entry& entry = recording[i]; entry.kind) {
      case Kind::begin_node:
        if (sink != nullptr) sink->begin_node(now(), {0, entry.name, entry.op});
        break;
      case Kind::end_node:
        if (sink != nullptr) sink->end_node(now(), 0);
        if (after_each_node) after_each_node();
        break;
      case Kind::host: state_->time_host_work(entry.activity, entry.name, entry.work, entry.accesses); break;
      case Kind::instruction:
      case Kind::side_by_side: state_->replay_jobs(entry); break;
    }
  }
}

void Simulator::set_trace(traces::Sink* sink) { state_->stats.sink = sink; }

traces::Header Simulator::trace_header() const {
  const Settings& settings = state_->settings;
  const auto peak = [&](const ArraySettings& array) {
    return static_cast<double>(array.rows * array.columns) * settings.clock_ghz * 1e9;
  };
  auto values = state_->config.values();
  values.emplace(values.begin(), "name", '"' + settings.name + '"');
  return {.tool_version = NNPA_VERSION,
          .settings = std::move(values),
          .accelerators = state_->config.accelerators(),
          .peak_fp16_macs = peak(settings.fp16_array),
          .peak_s8_macs = settings.generation == isa::Generation::z16 ? 0 : peak(settings.s8_array),
          .peak_read_bytes = settings.memory.read_gbps * 1e9,
          .peak_dram_bytes = settings.memory.dram_gbps * 1e9};
}

void Simulator::begin_node(std::string_view name, std::string_view op) {
  if (state_->recorder.is_on()) state_->recorder.begin_node(name, op);
  if (state_->stats.sink != nullptr) state_->stats.sink->begin_node(now(), {0, name, op});
}

void Simulator::end_node() {
  if (state_->recorder.is_on()) state_->recorder.end_node();
  if (state_->stats.sink != nullptr) state_->stats.sink->end_node(now(), 0);
}

}  // namespace nnpa::sim
