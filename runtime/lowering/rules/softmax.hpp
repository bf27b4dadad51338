// Softmax and LogSoftmax, for rows of any length.
#pragma once

#include "nnpa/runtime/lowering/lowering.hpp"

namespace nnpa::lowering {

struct RowSoftmax {
  std::function<void(const DeviceCall&, const isa::TensorView& input, const isa::TensorView& output)> run;
  /// For DeviceForm::note.
  std::string note;
};

/// For tensors in `tiling`, which holds rows, or for some entries of their stack.
RowSoftmax row_softmax(Lowering& node, const Tiling& tiling);

}  // namespace nnpa::lowering
