// The units that execute micro-ops: two that move blocks, and three that compute on them.
#pragma once

#include <string_view>

#include "nnpa/sim/model/monitor.hpp"

namespace nnpa::sim {

/// Takes one micro-op at a time, holds its regions of the scratchpad while it lasts, and then responds.
class Unit : public sc_core::sc_module {
 public:
  Target<Unit, Dispatch> command{"command"};
  Initiator<Unit, Claim> scratchpad{"scratchpad"};

 protected:
  struct Duration {
    Picoseconds stalled = 0, busy = 0;
  };

#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates this macro.
  SC_HAS_PROCESS(Unit);
#endif
  Unit(const sc_core::sc_module_name& name, Monitor& monitor, traces::Unit identity,
       std::string_view micro_op);

  const Environment& environment() const { return monitor_.environment(); }
  bool is_remote() const { return monitor_.is_remote(); }
  /// Does the work, if the job moves data, and says how long it takes.
  virtual Duration perform(const Claim& claim) = 0;

 private:
  tlm::tlm_sync_enum accept(Dispatch& dispatch, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void become_busy();
  void wake();

  Monitor& monitor_;
  traces::Unit identity_;
  std::string_view micro_op_;
  sc_core::sc_event timer_;
  Dispatch* dispatch_ = nullptr;
  Claim claim_;
  Duration left_;
};

/// The mover, which prefetches blocks into the scratchpad, or the write-back unit.
class TransferUnit final : public Unit {
 public:
  TransferUnit(const sc_core::sc_module_name& name, Monitor& monitor, traces::Unit identity);

  Initiator<TransferUnit, Transfer> memory{"memory"};

 private:
  Duration perform(const Claim& claim) override;
};

/// A weight-stationary array: it holds a tile of B, and one row of A passes it each cycle. The next tile
/// loads meanwhile. Bias, activation and rounding happen as the last sums drain.
class MatrixArray : public Unit {
 protected:
  using Unit::Unit;

  /// Adds to the counts of useful and of issued multiply-adds.
  Duration multiply(const Claim& claim, const ArraySettings& array, std::uint64_t& useful,
                    std::uint64_t& issued) const;
};

class Fp16Array final : public MatrixArray {
 public:
  Fp16Array(const sc_core::sc_module_name& name, Monitor& monitor);

 private:
  Duration perform(const Claim& claim) override;
};

/// Quantizes a 16-bit A as its rows enter.
class S8Array final : public MatrixArray {
 public:
  S8Array(const sc_core::sc_module_name& name, Monitor& monitor);

 private:
  Duration perform(const Claim& claim) override;
};

class ActivationArray final : public Unit {
 public:
  ActivationArray(const sc_core::sc_module_name& name, Monitor& monitor);

 private:
  Duration perform(const Claim& claim) override;
};

}  // namespace nnpa::sim
