// A tensor that a call allocates for itself.
#pragma once

#include "nnpa/driver/tiled_tensor.hpp"
#include "simulation.hpp"

namespace nnpa::zdnn {

/// It leaves the simulated cache when it is freed, so no time depends on whether its addresses are used
/// again.
class Temporary {
 public:
  Temporary(Simulation& simulation, isa::Dims dims) : simulation_(simulation), tensor_(dims) {}
  ~Temporary() { simulation_.simulator().discard(view().data, view().bytes()); }
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;

  const isa::TensorView& view() const { return tensor_.view(); }

 private:
  Simulation& simulation_;
  driver::TiledTensor tensor_;
};

}  // namespace nnpa::zdnn
