// A convolution's weights, as the kernels that the device takes.
#pragma once

#include "nnpa/runtime/lowering/lowering.hpp"

namespace nnpa::lowering {

struct ChannelRange {
  std::int64_t first = 0, count = 0;
};

/// How the weights of a plain convolution with no groups come from a node's input 1.
struct Filters {
  std::int64_t outputs = 0, inputs = 0, groups = 1;
  std::int64_t height = 1, width = 1;
  /// The node's weights are (inputs, outputs / groups, ...), and not (outputs, inputs / groups, ...).
  bool is_transposed = false;
  /// For each tap, which of the node's it is; -1 stands for zero. It is empty if they are the same.
  Ints taps;

  /// Those of a Conv or a ConvTranspose, with the node's own taps.
  static Filters of(const Lowering& node, bool is_transposed);
};

/// A kernel lies in memory as does a feature tensor that has all the taps in E3, so weights of the shape
/// (outputs, inputs, height, width) are tiled at run time as that tensor, and then relabelled.
Tiling tile_taps(const Shape& weights);
isa::TensorView as_kernel(isa::TensorView taps, const Shape& weights);

/// The kernel between some input channels and some output channels. It is zero between different groups.
/// Constant weights are tiled once, and others in each run.
class KernelPiece {
 public:
  KernelPiece(Lowering& node, Filters filters, ChannelRange outputs, ChannelRange inputs);

  ChannelRange inputs() const { return inputs_; }
  /// Throws RangeViolation if the weights do not fit the device.
  isa::TensorView tiled(DeviceCall& call) const;

 private:
  Shape shape() const { return {outputs_.count, inputs_.count, filters_.height, filters_.width}; }
  bool is_whole() const;
  void gather(const Tensor& weights, float* piece) const;

  Filters filters_;
  ChannelRange outputs_, inputs_;
  WeightsHandle constant_;
};

}  // namespace nnpa::lowering
