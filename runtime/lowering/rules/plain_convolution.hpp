// A convolution without dilation, of any size and with any groups, as instructions.
#pragma once

#include "nnpa/runtime/lowering/rules/filters.hpp"
#include "nnpa/runtime/lowering/rules/sliding.hpp"

namespace nnpa::lowering {

/// The device has no groups, and a slice of channels must start a stick. So neighbouring groups are bundled
/// until their channels fill whole sticks, and each bundle is one convolution with zeros between its groups.
class PlainConvolution {
 public:
  /// The bias is the node's input 2. `ceiling` is set if a RELU follows.
  PlainConvolution(Lowering& node, const Filters& filters, const Sliding& sliding,
                   std::optional<std::uint16_t> ceiling = {});

  void operator()(DeviceCall& call, const isa::TensorView& input, const isa::TensorView& output) const;

  /// Whether so much of the device's work is on the zeros between groups that the host may be the faster.
  bool is_mostly_zeros() const;
  /// For DeviceForm::note, after `first` if that is not empty.
  std::string note(const std::string& first = "") const;

 private:
  struct Bundle {
    ChannelRange outputs;
    /// One for each stretch of the input channels.
    std::vector<KernelPiece> kernels;
  };
  struct TiledBundle;

  void convolve(const DeviceCall& call, const TiledBundle& bundle, const isa::TensorView& input,
                const isa::TensorView& output, isa::Parameters parameters) const;

  Sliding sliding_;
  std::optional<std::uint16_t> ceiling_;
  std::int64_t groups_, groups_in_bundle_ = 1;
  std::vector<Bundle> bundles_;
  /// The bias is null if it is tiled in each run.
  WeightsHandle bias_, zeros_;
  bool in_blocks_ = false;
};

}  // namespace nnpa::lowering
