// The simulated core, its driver and its scratch memory: what a step of a plan runs on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "nnpa/driver/driver.hpp"
#include "nnpa/driver/tiling.hpp"
#include "nnpa/runtime/graph/tensor.hpp"
#include "nnpa/runtime/plan/tiling.hpp"
#include "nnpa/sim/simulator.hpp"

namespace nnpa::plan {

/// Page-aligned memory that only grows. Its contents are lost when it does.
class Arena {
 public:
  std::byte* reserve(std::uint64_t bytes);

 private:
  std::optional<driver::TiledTensor> pages_;
};

/// A constant in a device layout. It is tiled when a run first needs its values.
class TiledWeights {
 public:
  /// `source` is fp32 for a 16-bit tensor and int8 for an int8 one; `spec` has no address.
  TiledWeights(Tensor source, Tiling tiling, isa::TensorView spec);
  ~TiledWeights();

  const isa::TensorView& spec() const { return spec_; }
  /// The one-time cost of tiling.
  sim::HostWork preparation() const;

 private:
  friend class Machine;

  Tensor source_;
  Tiling tiling_;
  isa::TensorView spec_;
  std::optional<driver::TiledTensor> tiled_;
  bool fits_ = true;
  sim::Simulator* declared_to_ = nullptr;
};

/// In timing mode it charges for everything and touches no memory. It outlives the weights that it has used.
class Machine {
 public:
  Machine(const sim::Config& config, sim::Mode mode);

  sim::Simulator& simulator() { return simulator_; }
  driver::Driver& driver() { return driver_; }
  const driver::Driver& driver() const { return driver_; }
  isa::CellFormat cell_format() const { return driver_.extensions().cell_format; }
  bool computes_values() const { return simulator_.mode() != sim::Mode::timing; }

  /// Holds back the independent instructions that `issue` gives the driver, and runs them on all
  /// accelerators.
  isa::Completion side_by_side(const std::function<void()>& issue);

  /// An address for a tensor that timing mode will not touch.
  static std::byte* nowhere();
  /// Valid until release_scratch. Allocates only when a step needs more than any before it.
  std::byte* scratch(std::uint64_t bytes);
  void release_scratch() { scratch_used_ = 0; }

  /// Nothing if a value of the weights is not finite or does not fit a cell.
  std::optional<isa::TensorView> view_of(TiledWeights& weights);

  /// Finite values saturate. These charge the clock for layout time.
  driver::ConversionCounts tile(const float* source, const Tiling& tiling, std::byte* target);
  void untile(const std::byte* source, const Tiling& tiling, float* target);
  static sim::HostWork conversion_work(sim::HostKernel kernel, const isa::TensorView& view);

  /// The same conversions, free of charge.
  driver::ConversionCounts write_cells(const float* source, const Tiling& tiling,
                                       const isa::TensorView& target) const;
  void read_cells(const std::byte* source, const Tiling& tiling, float* target) const;

 private:
  // Stands between the driver and the simulator, to hold instructions back.
  struct Door final : isa::Device {
    explicit Door(sim::Simulator& behind) : simulator(behind) {}
    isa::Completion execute(isa::Function function, isa::ParameterBlock& block) override;
    isa::Extensions extensions() const override { return simulator.extensions(); }

    sim::Simulator& simulator;
    bool holding = false;
    std::vector<isa::Instruction> held;
  };

  sim::Simulator simulator_;
  Door door_{simulator_};
  driver::Driver driver_;
  std::vector<Arena> scratch_;
  std::size_t scratch_used_ = 0;
};

}  // namespace nnpa::plan
