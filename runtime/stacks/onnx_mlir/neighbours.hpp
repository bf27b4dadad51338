// Which placed operations make and read each value.
#pragma once

#include <span>

#include "nnpa/runtime/plan/placement/placer.hpp"

namespace nnpa::stacks::onnx_mlir {

/// It looks at the operations as they are when it is asked, so they may move to the host meanwhile.
class Neighbours {
 public:
  struct Use {
    const plan::PlacedOp* placed = nullptr;
    std::size_t index = 0;
  };

  Neighbours(const passes::Program& program, std::span<const plan::PlacedOp> placed);

  /// Null for an input or a constant.
  const plan::PlacedOp* producer(passes::ValueId value) const { return producers_[value].placed; }
  const std::vector<Use>& readers(passes::ValueId value) const { return readers_[value]; }
  bool is_result(passes::ValueId value) const { return is_result_[value]; }

  /// The tiling in which the device leaves the value, or null if the host makes it.
  const lowering::Tiling* made_as(passes::ValueId value) const;
  /// The tiling in which the device reads it, or null if that reader takes the host's array.
  static const lowering::Tiling* read_as(const Use& use);

 private:
  std::vector<Use> producers_;
  std::vector<std::vector<Use>> readers_;
  std::vector<bool> is_result_;
};

}  // namespace nnpa::stacks::onnx_mlir
