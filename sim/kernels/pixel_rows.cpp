// Gathers what each pixel's window reads of an NCHW image into a row.
#include "nnpa/sim/kernels/pixel_rows.hpp"

#include <algorithm>
#include <cstring>

#include "nnpa/sim/kernels/copy.hpp"
#include "nnpa/sim/kernels/packing.hpp"

namespace nnpa::kernels {
namespace {

/// Neighbouring taps move together, in copies of this many values. Each copy spills onto the next.
constexpr Index kCopiedTaps = 4;

class PixelProduct final : public FloatProduct {
 public:
  explicit PixelProduct(const Convolution& problem)
      : problem_(problem),
        height_(problem.height),
        width_(problem.width),
        channels_(problem.channels / problem.groups) {
    batches = problem.batch * problem.groups;
    m = height_.output * width_.output;
    n = problem.out_channels / problem.groups;
    k = channels_ * height_.kernel * width_.kernel;
  }

  Rows<float> left(const Patch& patch, float* buffer) const override {
    if (k == 0) return {buffer, kLeftStride};
    if (height_.is_identity() && width_.is_identity()) {
      transpose(problem_.input + (patch.batch * k + patch.depth.begin) * m + patch.rows.begin, m,
                patch.depth.size, patch.rows.size, buffer, kLeftStride);
      return {buffer, kLeftStride};
    }
    // One row of output pixels at a time reads a band of the input that stays in the cache.
    for (Index pixel = patch.rows.begin, count = 0; pixel < patch.rows.end(); pixel += count) {
      count = std::min(patch.rows.end() - pixel, width_.output - pixel % width_.output);
      gather_line(patch, pixel / width_.output, {pixel % width_.output, count},
                  buffer + (pixel - patch.rows.begin) * kLeftStride);
    }
    return {buffer, kLeftStride};
  }

  Panels<float> right(const Patch& patch, float* /*buffer*/) const override {
    return filters(patch).panels(patch);
  }
  Bytes prefetch(const Patch& patch) const override { return filters(patch).bytes_of(patch); }

  void finish(const Patch& patch, float* sums) const override {
    float bias[kStripColumns] = {};
    if (problem_.bias != nullptr)
      std::copy_n(problem_.bias + patch.batch % problem_.groups * n + patch.columns.begin, patch.columns.size,
                  bias);
    const Clamp limits = problem_.clamp;
    const Index columns = patch.columns.size;
    for (float* row = sums; row < sums + patch.rows.size * kStripColumns; row += kStripColumns)
      for (Index i = 0; i < columns; ++i) row[i] = clamped(row[i] + bias[i], limits);
    transpose(sums, kStripColumns, patch.rows.size, columns,
              problem_.output + (patch.batch * n + patch.columns.begin) * m + patch.rows.begin, m);
  }

 private:
  const PackedMatrix& filters(const Patch& patch) const {
    return problem_.packed_weights->columns()[patch.batch % problem_.groups];
  }

  /// Fills a row for each of the pixels `xs` of output line `y`.
  void gather_line(const Patch& patch, Index y, Range xs, float* rows) const {
    Index kw = patch.depth.begin % width_.kernel;
    Index kh = patch.depth.begin / width_.kernel % height_.kernel;
    Index channel = patch.batch * channels_ + patch.depth.begin / width_.kernel / height_.kernel;
    for (Index at = 0; at < patch.depth.size;) {
      const Index taps = width_.dilation == 1 ? std::min(kCopiedTaps, width_.kernel - kw) : 1;
      const Index input_y = y * height_.stride + kh * height_.dilation - height_.pad_before;
      if (input_y >= 0 && input_y < height_.input) {
        copy_taps(problem_.input + (channel * height_.input + input_y) * width_.input,
                  xs.begin * width_.stride + kw * width_.dilation - width_.pad_before, xs.size, rows + at);
      } else {
        for (Index i = 0; i < xs.size; ++i) std::fill_n(rows + at + i * kLeftStride, kCopiedTaps, 0.0F);
      }
      at += taps;
      kw += taps;
      if (kw < width_.kernel) continue;
      kw = 0;
      if (++kh == height_.kernel) kh = 0, ++channel;
    }
  }

  /// Copies kCopiedTaps values of an input line to each of `count` rows, from `x` on and a stride apart.
  void copy_taps(const float* line, Index x, Index count, float* target) const {
    const Index width = width_.input, stride = width_.stride;
    for (; count > 0; --count, x += stride, target += kLeftStride) {
      if (x >= 0 && x + kCopiedTaps <= width) {
        std::memcpy(target, line + x, kCopiedTaps * sizeof(float));
        continue;
      }
      for (Index i = 0; i < kCopiedTaps; ++i) target[i] = x + i >= 0 && x + i < width ? line[x + i] : 0.0F;
    }
  }

  const Convolution& problem_;
  const ConvAxis height_, width_;
  Index channels_;
};

}  // namespace

void convolve_pixel_rows(const Convolution& problem) { multiply(PixelProduct(problem)); }

}  // namespace nnpa::kernels
