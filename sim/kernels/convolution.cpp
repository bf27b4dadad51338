// NCHW convolution as a blocked product of the filters with patches of the input, gathered on the fly.
#include "nnpa/sim/kernels/convolution.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "nnpa/sim/kernels/depthwise.hpp"
#include "nnpa/sim/kernels/packing.hpp"
#include "nnpa/sim/kernels/pixel_rows.hpp"
#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::kernels {
namespace {

/// With fewer, a strip of filters would be too narrow to leave out the image's zeros.
constexpr Index kLeastFiltersAsColumns = kStripColumns;

/// Packed filters are, group by group, blocks of depth one after another, each with all the group's rows.
/// Filters of one block or less therefore keep their order.
Index filter_offset(Index rows, Index filter_size, Index group, Range depth, Index row) {
  return (group * filter_size + depth.begin) * rows + row * depth.size;
}

bool within(Index position, Index size) {
  return static_cast<std::uint64_t>(position) < static_cast<std::uint64_t>(size);
}

/// Where in a plane one tap reads, for each output pixel of a strip.
struct TapReads {
  Index offsets[kStripColumns];
  /// All ones for a pixel that reads the input, zero for one that reads padding.
  std::uint32_t masks[kStripColumns];
  /// Whether every pixel i that reads the input does so at first + i.
  bool consecutive = true;
  Index first = 0;
};

class FilterProduct final : public FloatProduct {
 public:
  explicit FilterProduct(const Convolution& problem)
      : problem_(problem),
        taps_(problem.height.kernel * problem.width.kernel),
        plane_size_(problem.height.input * problem.width.input),
        group_channels_(problem.channels / problem.groups) {
    batches = problem.batch * problem.groups;
    m = problem.out_channels / problem.groups;
    n = problem.height.output * problem.width.output;
    k = group_channels_ * taps_;
  }

  Rows<float> left(const Patch& patch, float* /*buffer*/) const override {
    const Index group = patch.batch % problem_.groups;
    if (problem_.packed_weights == nullptr) {
      return {problem_.weights + (group * m + patch.rows.begin) * k + patch.depth.begin, k};
    }
    return {problem_.packed_weights->rows() + filter_offset(m, k, group, patch.depth, patch.rows.begin),
            patch.depth.size};
  }

  Panels<float> right(const Patch& patch, float* buffer) const override {
    const ConvAxis& height = problem_.height;
    const ConvAxis& width = problem_.width;
    if (height.is_identity() && width.is_identity()) {
      pack_panels({problem_.input, plane_size_, 1, k * plane_size_}, patch.batch, patch.depth, patch.columns,
                  buffer);
      return {buffer};
    }
    // Columns past the patch's end read as padding.
    Index tops[kStripColumns];
    Index lefts[kStripColumns] = {};
    std::fill(tops + patch.columns.size, tops + kStripColumns, height.input);
    Index y = patch.columns.begin / width.output;
    Index x = patch.columns.begin % width.output;
    for (Index i = 0; i < patch.columns.size; ++i) {
      tops[i] = y * height.stride - height.pad_before;
      lefts[i] = x * width.stride - width.pad_before;
      if (++x == width.output) x = 0, ++y;
    }

    for (Index row = 0; row < std::min(taps_, patch.depth.size); ++row) {
      const Index tap = (patch.depth.begin + row) % taps_;
      const Index down = tap / width.kernel * height.dilation;
      const Index across = tap % width.kernel * width.dilation;
      TapReads reads;
      Index least = std::numeric_limits<Index>::max();
      Index most = std::numeric_limits<Index>::min();
      for (Index i = 0; i < kStripColumns; ++i) {
        const Index input_y = tops[i] + down;
        const Index input_x = lefts[i] + across;
        reads.offsets[i] = reads.masks[i] = 0;
        if (!within(input_y, height.input) || !within(input_x, width.input)) continue;
        reads.offsets[i] = input_y * width.input + input_x;
        reads.masks[i] = ~0U;
        least = std::min(least, reads.offsets[i] - i);
        most = std::max(most, reads.offsets[i] - i);
      }
      reads.consecutive = least == most;
      reads.first = reads.consecutive ? least : 0;
      gather_tap(patch, row, reads, buffer);
    }
    return {buffer};
  }

  Bytes prefetch(const Patch& patch) const override {
    // Filters stream from memory only where the image is small, and there a task starts at its first pixel.
    if (problem_.packed_weights == nullptr || patch.columns.begin != 0) return {};
    return {left(patch, nullptr).data, patch.rows.size * patch.depth.size * Index{sizeof(float)}};
  }

  void finish(const Patch& patch, float* sums) const override {
    const Clamp limits = problem_.clamp;
    const Index count = patch.columns.size;
    const Index first_channel = patch.batch % problem_.groups * m;
    for (Index row = patch.rows.begin; row < patch.rows.end(); ++row, sums += kStripColumns) {
      const float bias = problem_.bias != nullptr ? problem_.bias[first_channel + row] : 0.0F;
      float* output = problem_.output + (patch.batch * m + row) * n + patch.columns.begin;
      for (Index i = 0; i < count; ++i) output[i] = clamped(sums[i] + bias, limits);
    }
  }

 private:
  /// Fills the rows of the panels that belong to one tap: `first_row`, and the same tap of later channels.
  void gather_tap(const Patch& patch, Index first_row, const TapReads& reads,
                  float* __restrict panels) const {
    const Index columns = divide_up(patch.columns.size, kPanelColumns) * kPanelColumns;
    const Index input_size = problem_.batch * problem_.channels * plane_size_;
    Index plane = (patch.batch * group_channels_ + (patch.depth.begin + first_row) / taps_) * plane_size_;
    for (Index row = first_row; row < patch.depth.size; row += taps_, plane += plane_size_) {
      // Whole vectors also read the neighbours that the masks then discard, so those must exist.
      const Index first = plane + reads.first;
      const bool dense = reads.consecutive && first >= 0 && first + columns <= input_size;
      for (Index column = 0; column < columns; column += kPanelColumns) {
        float* target = panels + column * patch.depth.size + row * kPanelColumns;
        const auto masked = [&](Index i, float value) {
          return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & reads.masks[column + i]);
        };
        if (dense) {
          const float* source = problem_.input + first + column;
          // Channels lie too far apart for the processor to see that the next strip is wanted.
          __builtin_prefetch(problem_.input + std::min(first + column + kStripColumns, input_size), 0, 2);
          for (Index i = 0; i < kPanelColumns; ++i) target[i] = masked(i, source[i]);
        } else if (plane_size_ > 0) {
          const float* source = problem_.input + plane;
          for (Index i = 0; i < kPanelColumns; ++i) target[i] = masked(i, source[reads.offsets[column + i]]);
        } else {
          std::fill_n(target, kPanelColumns, 0.0F);
        }
      }
    }
  }

  const Convolution& problem_;
  Index taps_, plane_size_, group_channels_;
};

}  // namespace

PackedFilters::PackedFilters(const float* weights, Index out_channels, Index filter_size, Index groups)
    : bytes_(static_cast<std::size_t>(out_channels * filter_size) * sizeof(float)) {
  const Index rows = out_channels / groups;
  if (rows >= kLeastFiltersAsColumns) {
    for (Index group = 0; group < groups; ++group)
      columns_.emplace_back(Matrix<const float>{weights + group * rows * filter_size, 1, filter_size},
                            filter_size, rows);
    bytes_ = groups * columns_[0].bytes();
    return;
  }
  rows_ = allocate_packed(bytes_);
  for (Index channel = 0; channel < out_channels; ++channel) {
    for (Index begin = 0; begin < filter_size; begin += kBlockDepth) {
      const Range depth{begin, std::min(kBlockDepth, filter_size - begin)};
      std::copy_n(weights + channel * filter_size + begin, depth.size,
                  rows_.get() + filter_offset(rows, filter_size, channel / rows, depth, channel % rows));
    }
  }
}

void convolve(const Convolution& problem) {
  if (problem.height.output == 0 || problem.width.output == 0) return;
  if (suits_depthwise(problem)) {
    convolve_depthwise(problem,
                       problem.packed_weights != nullptr ? problem.packed_weights->rows() : problem.weights);
  } else if (problem.packed_weights != nullptr && !problem.packed_weights->columns().empty()) {
    convolve_pixel_rows(problem);
  } else {
    multiply(FilterProduct(problem));
  }
}

}  // namespace nnpa::kernels
