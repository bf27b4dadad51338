// A constant in a device layout.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "nnpa/runtime/backend/allocation.hpp"
#include "nnpa/runtime/graph/tensor.hpp"
#include "nnpa/runtime/lowering/tiling.hpp"

namespace nnpa::lowering {

/// It is tiled when a run first needs its values, so a plan that is only timed never reads the source.
class TiledWeights {
 public:
  /// `source` is fp32 for a 16-bit tensor and int8 for an int8 one; `spec` has no address.
  TiledWeights(Tensor source, Tiling tiling, isa::TensorView spec);
  TiledWeights(const TiledWeights&) = delete;
  TiledWeights& operator=(const TiledWeights&) = delete;

  const isa::TensorView& spec() const { return spec_; }

  /// Where `backend` finds the weights. It gives nothing if a value is not finite or does not fit a cell.
  std::optional<isa::TensorView> view(backend::Backend& backend);

 private:
  // The backend that runs a plan and the one that priced it each have their own addresses for the weights.
  struct Copy {
    backend::Backend* backend;
    std::uint64_t space;
    backend::Allocation allocation;
    bool has_values = false, fits = true;
  };

  Copy make_copy(backend::Backend& backend) const;

  Tensor source_;
  Tiling tiling_;
  isa::TensorView spec_;
  std::vector<Copy> copies_;
};

using WeightsHandle = std::shared_ptr<TiledWeights>;

}  // namespace nnpa::lowering
