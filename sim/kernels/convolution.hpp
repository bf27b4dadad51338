// Two-dimensional fp32 convolution of NCHW arrays, on all the threads.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "nnpa/sim/kernels/gemm.hpp"
#include "nnpa/sim/kernels/vector_math.hpp"

namespace nnpa::kernels {

/// One spatial axis; the defaults suit the absent axis of a 1-D convolution. Tap t of output o reads input
/// o * stride + t * dilation - pad_before, or zero if there is none, so `output` implies the padding after.
struct ConvAxis {
  Index input = 1, output = 1, kernel = 1, stride = 1, dilation = 1, pad_before = 0;

  bool is_identity() const { return kernel == 1 && stride == 1 && pad_before == 0 && output == input; }
};

class PackedFilters;

struct Convolution {
  /// Both counts of channels cover all the groups.
  Index batch = 1, channels = 0, out_channels = 0, groups = 1;
  ConvAxis height, width;
  const float* input = nullptr;
  /// (out_channels, channels / groups, height.kernel, width.kernel)
  const float* weights = nullptr;
  /// If set, it stands for the weights.
  const PackedFilters* packed_weights = nullptr;
  /// One value an output channel, or null.
  const float* bias = nullptr;
  Clamp clamp;
  float* output = nullptr;
};

/// Constant weights, copied into the order in which convolve reads them. Copies share the storage.
class PackedFilters {
 public:
  PackedFilters() = default;
  /// `filter_size` is the weights of one output channel: channels / groups * kernel height * kernel width.
  PackedFilters(const float* weights, Index out_channels, Index filter_size, Index groups);

  /// A group that has many filters holds them as the columns of a right operand, and any other as rows.
  const std::vector<PackedMatrix>& columns() const { return columns_; }
  const float* rows() const { return rows_.get(); }
  std::size_t bytes() const { return bytes_; }

 private:
  std::vector<PackedMatrix> columns_;
  std::shared_ptr<float> rows_;
  std::size_t bytes_ = 0;
};

void convolve(const Convolution& problem);

}  // namespace nnpa::kernels
