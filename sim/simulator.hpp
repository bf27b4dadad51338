// A simulated core and the accelerator behind it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/firmware/isa/instruction.hpp"
#include "nnpa/sim/host/access.hpp"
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

/// The time of an instruction or a piece of host work depends on what earlier ones left in the cache, which
/// starts empty. Work that would take the clock past 11.6 days throws ConfigError. One thread at a time may
/// use a Simulator.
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

  /// Advances the clock by the host model's time for `work`, whose data is in the cache as far as it fits.
  void run_on_host(traces::HostActivity activity, std::string_view what, const HostWork& work);
  /// The same for work whose data, or some of it, has addresses. With HostKernel::none it only takes them
  /// through the cache, in no time.
  void run_on_host(traces::HostActivity activity, std::string_view what, const HostWork& work,
                   std::span<const Access> accesses);
  /// The time that the first of those would take.
  Picoseconds price(const HostWork& work) const;

  /// Puts a buffer at `address` in simulated memory until it is unmapped, as a page table would. Data can so
  /// keep its place in the cache when the process moves it.
  void map_memory(const std::byte* buffer, std::uint64_t bytes, Address address);
  void unmap_memory(const std::byte* buffer);
  /// Drops a buffer that is being freed from the cache. It then makes no difference to any time whether the
  /// allocator hands out the same addresses again.
  void discard(const std::byte* buffer, std::uint64_t bytes);
  void empty_cache();

  /// These do nothing: the cache finds out by itself what is read again. Programs written for the first
  /// release call them.
  void set_weight_footprint(std::uint64_t bytes);
  void declare_weights(const std::byte* address, std::uint64_t bytes);
  void forget_weights(const std::byte* address);

  Mode mode() const;
  void set_mode(Mode mode);
  Picoseconds now() const;
  const Totals& totals() const;
  /// Declared in counters.hpp.
  const Counters& counters() const;
  /// Zeroes the clock, the totals and the counters. The cache keeps its contents.
  void reset();

  /// Keeps the nodes, instructions and host work between the two calls, for `replay`, and for `serve` in
  /// shared_use.hpp. Work that repeats the last recording gives the same pointer. Functional mode has no
  /// times, and records none.
  void start_recording();
  std::shared_ptr<const Recording> stop_recording();
  /// Times and traces recorded work again, with the cache as it is now. No tensor is touched.
  void replay(const Recording& recording, const std::function<void()>& after_each_node = {});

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
