// Takes an instruction through the firmware to the datapath.
#include "nnpa/sim/simulator.hpp"

#include <cstring>
#include <map>

#include "nnpa/firmware/validate.hpp"
#include "nnpa/sim/datapath/datapath.hpp"
#include "nnpa/sim/host_model.hpp"
#include "nnpa/sim/model/settings.hpp"

namespace nnpa::sim {

struct Simulator::State {
  Config config;
  firmware::Capabilities capabilities;
  Mode mode;
  Totals totals;
  std::uint64_t weight_footprint = 0;
  std::map<const std::byte*, std::uint64_t> weights;
  traces::Sink* sink = nullptr;
};

Simulator::Simulator(const Config& config, Mode mode)
    : state_(new State{
          config, firmware::capabilities(config.settings().generation, config.settings().extensions), mode}) {
}

Simulator::~Simulator() = default;

isa::Completion Simulator::execute(isa::Function function, isa::ParameterBlock& block) {
  if (function == isa::Function::query) {
    std::memcpy(static_cast<void*>(&block), &state_->capabilities.query, sizeof(isa::QueryBlock));
    return {};
  }
  const isa::Instruction instruction = isa::decode(function, block);
  const bool has_values = state_->mode != Mode::timing;
  isa::Completion completion =
      firmware::validate(instruction, isa::block_format(block), state_->capabilities,
                         has_values ? firmware::Access::data : firmware::Access::addresses_only);
  if (completion.condition == isa::ConditionCode::complete && has_values) {
    completion.range_violation = datapath::execute(instruction, extensions());
  }
  return completion;
}

isa::Extensions Simulator::extensions() const { return state_->capabilities.extensions; }

void Simulator::run_on_host(traces::HostActivity activity, std::string_view what, const HostWork& work) {
  if (state_->mode == Mode::functional) return;
  const Picoseconds duration = price(work);
  if (state_->sink != nullptr) state_->sink->host(now(), {0, activity, what, duration, 0, work.bytes});
  (activity == traces::HostActivity::layout ? state_->totals.layout : state_->totals.host) += duration;
}

Picoseconds Simulator::price(const HostWork& work) const {
  return host_time(state_->config.settings(), work, state_->weight_footprint);
}

void Simulator::set_weight_footprint(std::uint64_t bytes) { state_->weight_footprint = bytes; }
void Simulator::declare_weights(const std::byte* address, std::uint64_t bytes) {
  state_->weights[address] = bytes;
}
void Simulator::forget_weights(const std::byte* address) { state_->weights.erase(address); }

Mode Simulator::mode() const { return state_->mode; }
void Simulator::set_mode(Mode mode) { state_->mode = mode; }
Picoseconds Simulator::now() const {
  return state_->totals.device + state_->totals.layout + state_->totals.host;
}
const Totals& Simulator::totals() const { return state_->totals; }
void Simulator::reset() { state_->totals = {}; }

void Simulator::set_trace(traces::Sink* sink) { state_->sink = sink; }

traces::Header Simulator::trace_header() const {
  return {.tool_version = NNPA_VERSION, .settings = state_->config.values()};
}

void Simulator::begin_node(std::string_view name, std::string_view op) {
  if (state_->sink != nullptr) state_->sink->begin_node(now(), {0, name, op});
}

void Simulator::end_node() {
  if (state_->sink != nullptr) state_->sink->end_node(now(), 0);
}

}  // namespace nnpa::sim
