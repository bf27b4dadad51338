// A constant in a device layout.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "nnpa/driver/tiling.hpp"
#include "nnpa/runtime/backend/allocation.hpp"
#include "nnpa/runtime/graph/tensor.hpp"
#include "nnpa/runtime/lowering/tiling.hpp"
#include "nnpa/runtime/passes/fragile/cell_fit.hpp"

namespace nnpa::lowering {

/// It is tiled when a run first needs its values, so a plan that is only timed never reads the source.
class TiledWeights {
 public:
  /// `source` is fp32 for a 16-bit tensor and int8 for an int8 one; `spec` has no address.
  TiledWeights(Tensor source, Tiling tiling, isa::TensorView spec);
  TiledWeights(const TiledWeights&) = delete;
  TiledWeights& operator=(const TiledWeights&) = delete;

  const isa::TensorView& spec() const { return spec_; }
  /// Whether it is one row, as a bias is.
  bool is_row() const { return spec_.layout == isa::Layout::feature && spec_.dims.e2 == 1; }

  struct Tiled {
    isa::TensorView view;
    /// The values that did not fit a cell.
    driver::ConversionCounts unfit;
  };

  /// Where `backend` finds the weights. All who use one backend must give the same `overflow`.
  Tiled on(backend::Backend& backend, driver::Overflow overflow);

  /// How the numbers fit a cell, for planning. Large weights are not read, and pass for faultless.
  passes::CellFit inspect(isa::CellFormat format);
  /// The same for weights of any size, once they have been tiled with values.
  passes::CellFit fit() const { return fit_.value_or(passes::CellFit{}); }

 private:
  // The backend that runs a plan and the one that priced it each have their own addresses for the weights.
  struct Copy {
    backend::Backend* backend;
    std::uint64_t space;
    backend::Allocation allocation;
    bool has_values = false;
    driver::ConversionCounts unfit;
  };

  Copy make_copy(backend::Backend& backend, driver::Overflow overflow);

  Tensor source_;
  Tiling tiling_;
  isa::TensorView spec_;
  std::vector<Copy> copies_;
  std::optional<passes::CellFit> fit_;
};

using WeightsHandle = std::shared_ptr<TiledWeights>;

}  // namespace nnpa::lowering
