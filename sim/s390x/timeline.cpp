// Prices conversions as libzdnn prices its own, and drives a simulator that only keeps time.
#include "nnpa/sim/s390x/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "nnpa/sim/s390x/core_sink.hpp"
#include "nnpa/sim/settings/settings.hpp"
#include "nnpa/sim/shared_use.hpp"

namespace nnpa::s390x {
namespace {

struct ConversionInfo {
  std::string_view mnemonic;
  sim::HostKernel kernel;
  /// The elements of one instruction, and the bytes of each on the side that is not DLFloat16.
  std::uint64_t elements, element_bytes;
};

/// In the order of Conversion.
constexpr std::array<ConversionInfo, kConversions> kConversionInfo{{
    {"vcrnf", sim::HostKernel::tile, 8, 4},
    {"vclfnh", sim::HostKernel::untile, 4, 4},
    {"vclfnl", sim::HostKernel::untile, 4, 4},
    {"vcnf", sim::HostKernel::tile, 8, 2},
    {"vcfn", sim::HostKernel::untile, 8, 2},
}};

constexpr std::uint64_t kCellBytes = isa::cell_bytes(isa::DataType::float16);

std::string_view name_of(const sim::HostWork& work) {
  return work.kernel == sim::HostKernel::tile ? "tile" : "untile";
}

}  // namespace

Timeline::Timeline(const sim::Config& config, sim::Mode mode, bool keeps_history)
    : simulator_(config, sim::Mode::timing),
      is_timed_(mode != sim::Mode::functional),
      keeps_history_(keeps_history) {
  for (const ConversionInfo& info : kConversionInfo) tally_.conversions.push_back({info.mnemonic});
}

void Timeline::add_conversions(std::uint64_t thread, const ConversionCounts& counts) {
  if (counts == ConversionCounts{}) return;
  const std::lock_guard lock(mutex_);
  const int core = core_of(thread);
  // Between two instructions, a program reads the results of the first before it prepares for the second.
  for (const sim::HostKernel kernel : {sim::HostKernel::untile, sim::HostKernel::tile}) {
    sim::HostWork work{kernel};
    for (std::size_t i = 0; i < kConversions; ++i) {
      if (kConversionInfo[i].kernel != kernel) continue;
      const std::uint64_t elements = counts[i] * kConversionInfo[i].elements;
      work.items += elements;
      work.bytes += elements * (kConversionInfo[i].element_bytes + kCellBytes);
      tally_.conversions[i].instructions += counts[i];
      tally_.conversions[i].elements += elements;
      tally_.cores[core].conversions += counts[i];
    }
    if (work.items != 0) tally_.conversion_time += add({core, work});
    if (kernel == sim::HostKernel::tile) fresh_cells_ += work.items;
  }
  fresh_cells_ = std::min(fresh_cells_, simulator_.config().settings().memory.cache_bytes / kCellBytes);
}

void Timeline::add_execution(std::uint64_t thread, const Execution& execution, bool range_violation) {
  const std::lock_guard lock(mutex_);
  const isa::Instruction& instruction = execution.instruction;
  Step step{.core = core_of(thread), .execution = execution};
  if (!execution.before.is_partial()) {
    for (std::size_t i = 0; i < step.is_fresh.size(); ++i) step.is_fresh[i] = is_fresh(instruction.inputs[i]);
    for (const isa::TensorView& output : instruction.outputs) known_tensors_.insert(output.data);
  }
  add(step);
  if (execution.after.is_partial()) {
    ++tally_.partial;
    return;
  }
  ++tally_.instructions[isa::function_index(instruction.function)];
  ++tally_.cores[step.core].instructions;
  tally_.range_violations += range_violation ? 1 : 0;
}

void Timeline::add_rejection() {
  const std::lock_guard lock(mutex_);
  ++tally_.rejected;
}

/// The program's own loads and stores are not seen. A host array is taken to be in the cache, as libzdnn
/// takes it, and so is a new tensor if conversions have lately made enough cells to fill it.
bool Timeline::is_fresh(const isa::TensorView& input) {
  const std::uint64_t cells = input.dims.elements();
  if (input.layout == isa::Layout::generic) return true;
  if (cells == 0 || !known_tensors_.insert(input.data).second) return false;
  if (input.type != isa::DataType::float16 || cells > fresh_cells_) return false;
  fresh_cells_ -= cells;
  return true;
}

int Timeline::core_of(std::uint64_t thread) {
  const int core = cores_.try_emplace(thread, cores_.size() % sim::Load::kMaxCores).first->second;
  if (core == std::ssize(tally_.cores)) tally_.cores.emplace_back();
  return core;
}

sim::Picoseconds Timeline::add(const Step& step) {
  if (!is_timed_) return 0;
  const sim::Picoseconds start = simulator_.now();
  play(step, simulator_);
  if (keeps_history_) history_.push_back(step);
  tally_.cores[step.core].time += simulator_.now() - start;
  return simulator_.now() - start;
}

void Timeline::play(const Step& step, sim::Simulator& simulator) {
  if (step.work.items != 0)
    return simulator.run_on_host(traces::HostActivity::layout, name_of(step.work), step.work);

  const isa::Instruction& instruction = step.execution.instruction;
  for (std::size_t i = 0; i < step.is_fresh.size(); ++i) {
    if (!step.is_fresh[i]) continue;
    const isa::TensorView& input = instruction.inputs[i];
    const sim::Access access =
        input.layout == isa::Layout::generic ? sim::reading(input) : sim::writing(input);
    simulator.run_on_host(traces::HostActivity::layout, {}, {}, {&access, 1});
  }
  isa::ParameterBlock block = isa::encode(instruction);
  firmware::save_progress(step.execution.before, block);
  simulator.execute(instruction.function, block);
  if (step.execution.after.is_partial()) return;
  for (const isa::TensorView& tensor : {instruction.inputs[0], instruction.outputs[0]}) {
    if (tensor.layout == isa::Layout::generic) simulator.discard(tensor.data, tensor.bytes());
  }
}

void Timeline::write_trace(traces::Sink& sink, const std::string& subject) const {
  sim::Simulator simulator(simulator_.config(), sim::Mode::timing);
  traces::Header header = simulator.trace_header();
  header.subject = subject;
  header.cores = std::max(static_cast<int>(tally_.cores.size()), 1);
  CoreSink on_core(sink);
  on_core.begin(header);
  simulator.set_trace(&on_core);

  // A node is an instruction with its repeats, as long as no other core comes between them.
  bool is_in_node = false;
  for (const Step& step : history_) {
    const isa::Instruction& instruction = step.execution.instruction;
    const bool continues = is_in_node && step.core == on_core.core && step.execution.before.is_partial();
    if (is_in_node && !continues) simulator.end_node();
    on_core.core = step.core;
    if (step.work.items != 0) {
      simulator.begin_node(name_of(step.work), name_of(step.work));
    } else if (!continues) {
      const std::string_view function = isa::function_name(instruction.function);
      const isa::Dims dims = instruction.outputs[0].dims;
      simulator.begin_node(fmt::format("{} {}x{}x{}x{}", function, dims.e4, dims.e3, dims.e2, dims.e1),
                           function);
    }
    is_in_node = true;
    play(step, simulator);
  }
  if (is_in_node) simulator.end_node();
  on_core.finish(simulator.now());
}

}  // namespace nnpa::s390x
