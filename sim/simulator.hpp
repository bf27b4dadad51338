// A simulated core and the accelerator behind it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/firmware/isa/instruction.hpp"
#include "nnpa/sim/host/work.hpp"
#include "nnpa/sim/settings/config.hpp"
#include "nnpa/traces/events.hpp"

namespace nnpa::sim {

using traces::Picoseconds;

struct Counters;
struct Recording;

enum class Mode : std::uint8_t {
  full,        ///< Values from the datapath, time from the SystemC model.
  functional,  ///< Values only; the clock stands still.
  timing,      ///< Time only; no tensor is read or written, so addresses need only be aligned.
  lockstep,    ///< The SystemC units move and compute the data themselves.
};

/// Running sums. The three times add up to the clock.
struct Totals {
  Picoseconds device = 0, layout = 0, host = 0;
  std::uint64_t fp16_macs = 0, s8_macs = 0;
};

/// The time an instruction or a piece of host work takes does not depend on what ran before it, nor on
/// addresses other than through declare_weights. One thread at a time may use a Simulator.
class Simulator final : public isa::Device {
 public:
  explicit Simulator(const Config& config, Mode mode = Mode::full);
  ~Simulator() override;

  /// Advances the clock by the instruction's time, call overhead included. The query is free.
  isa::Completion execute(isa::Function function, isa::ParameterBlock& block) override;
  isa::Extensions extensions() const override;
  const Config& config() const;

  /// Issues independent instructions one call after another without waiting, each to the first accelerator
  /// that is free, and repeats them until all are complete. The clock advances to the end of the last. If one
  /// is rejected, none runs.
  isa::Completion execute_side_by_side(std::span<const isa::Instruction> instructions);

  /// Advances the clock by the host model's price for `work`.
  void run_on_host(traces::HostActivity activity, std::string_view what, const HostWork& work);
  Picoseconds price(const HostWork& work) const;

  /// Weights are read once an inference, so they come from DRAM as far as `bytes` of them overflow the cache.
  void set_weight_footprint(std::uint64_t bytes);
  /// Marks a range of addresses as weights, until forget_weights.
  void declare_weights(const std::byte* address, std::uint64_t bytes);
  void forget_weights(const std::byte* address);

  Mode mode() const;
  void set_mode(Mode mode);
  Picoseconds now() const;
  const Totals& totals() const;
  /// Declared in counters.hpp.
  const Counters& counters() const;
  /// Zeroes the clock, the totals and the counters.
  void reset();

  /// Keeps the nodes, instructions and host work between the two calls, for `serve` in shared_use.hpp.
  /// Functional mode has no times, and records none.
  void start_recording();
  std::shared_ptr<const Recording> stop_recording();

  /// Sends events to `sink`, or to nowhere if it is null. The caller begins and finishes the trace.
  void set_trace(traces::Sink* sink);
  traces::Header trace_header() const;
  void begin_node(std::string_view name, std::string_view op);
  void end_node();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nnpa::sim
