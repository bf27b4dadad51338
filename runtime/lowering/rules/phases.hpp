// Deals an image's positions out to phases, and back. The device has neither dilated nor transposed
// convolution, but either is a plain one on each phase. A position is whole sticks, so the host only copies.
#pragma once

#include "nnpa/runtime/lowering/device_call.hpp"

namespace nnpa::lowering {

/// Index i of phase p is the position first + p * phase_step + i * step, which may lie outside the image.
struct PhaseAxis {
  std::int64_t phases = 1, length = 1;
  std::int64_t first = 0, phase_step = 1, step = 1;
};

/// The phases are one tensor, whose E4 has the images of the first phase, then those of the next.
struct Phases {
  PhaseAxis h, w;

  std::int64_t count() const { return h.phases * w.phases; }
  /// Throws NotLowered if the tensor of phases is too large to describe.
  void need_descriptor(std::int64_t images) const;
  isa::TensorView scratch(const DeviceCall& call, isa::Dims image) const;

  /// Positions outside the image are zeros.
  isa::TensorView split(const DeviceCall& call, const isa::TensorView& image) const;
  /// Positions outside the image are dropped.
  void merge(const DeviceCall& call, const isa::TensorView& phases, const isa::TensorView& image) const;
};

}  // namespace nnpa::lowering
