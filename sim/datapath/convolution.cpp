// CONVOLUTION as a product whose k runs over (kh, kw, c), with no work on the padding of channels or rows.
#include <algorithm>

#include "nnpa/sim/datapath/rounded_sums.hpp"
#include "nnpa/sim/datapath/stick_product.hpp"

namespace nnpa::datapath {
namespace {

Encoding activation_of(const ComputeStep& step) {
  const isa::Parameters& parameters = step.instruction->parameters;
  Encoding encoding;
  if (parameters.conv_activation != isa::ConvActivation::relu) return encoding;
  encoding.clamp.low = 0;
  if (const float ceiling = Codec(step.extensions.cell_format).value(parameters.clip); ceiling != 0)
    encoding.clamp.high = ceiling;
  return encoding;
}

class StickConvolution final : public StickProduct<float, float> {
 public:
  StickConvolution(const ComputeStep& step, Carry carry)
      : StickProduct(step, carry, false),
        input_(step.inputs[0]),
        kernel_(step.inputs[1]),
        height_(parameters().padding, whole(0).e3, whole_output().e3, whole(1).e4, parameters().stride_h),
        width_(parameters().padding, whole(0).e2, whole_output().e2, whole(1).e3, parameters().stride_w) {
    k = row_count(kernel_);
  }

  /// Channels are decoded in whole groups, so each piece may spill onto the next: they go in ascending k.
  kernels::Rows<float> left(const Patch& patch, float* buffer) const override {
    for_each_stretch(patch, [&](Row first, Range place) {
      float* rows = buffer + place.begin * kernels::kLeftStride;
      for_each_tap(patch, [&](Index kh, Index kw, Range channels, Index offset) {
        gather(first, place.size, kh, kw, channels, rows + offset);
      });
    });
    return {buffer, kernels::kLeftStride};
  }

  kernels::Panels<float> right(const Patch& patch, float* buffer) const override {
    bool is_finite = true;
    for_each_tap(patch, [&](Index kh, Index kw, Range channels, Index offset) {
      is_finite &=
          codec_.decode(down_rows(kernel_, {kh, kw, channels.begin}, channels.size, columns_of(patch)),
                        buffer + offset * kGroup, kGroup, patch.depth.size * kGroup);
    });
    return {buffer, is_finite};
  }

  void add(const Patch& patch, const kernels::Strip<float, float>& strip) const override {
    add_products(step_.extensions, strip, patch.depth.begin, kernel_.dims.e2);
  }

  Index depth_boundary(Index limit) const override { return limit - limit % kernel_.dims.e2 % kCells; }

  kernels::Bytes prefetch(const Patch& patch) const override {
    if (k == 0) return {};
    const Row first = nth_row(kernel_, patch.depth.begin);
    return {kernel_.stick(first.e4, first.e3, first.e2, columns_of(patch).begin),
            patch.depth.size * Index{isa::kStickBytes}};
  }

 private:
  const isa::Dims& whole(int input) const { return step_.instruction->inputs[input].dims; }
  const isa::Dims& whole_output() const { return step_.instruction->outputs[0].dims; }

  /// Calls `visit(kh, kw, channels, offset)` for each tap in the patch; `offset` is its first k there.
  template <typename Visit>
  void for_each_tap(const Patch& patch, const Visit& visit) const {
    if (patch.depth.size == 0) return;
    Row tap = nth_row(kernel_, patch.depth.begin);
    for (Index offset = 0; offset < patch.depth.size; tap.e2 = kernel_.origin.e2) {
      const Index channels = std::min(e2_range(kernel_).end() - tap.e2, patch.depth.size - offset);
      visit(tap.e4, tap.e3, Range{tap.e2, channels}, offset);
      offset += channels;
      if (++tap.e3 == e3_range(kernel_).end()) tap = {tap.e4 + 1, kernel_.origin.e3};
    }
  }

  /// What one tap reads for `count` outputs along E2. Padding is zeros that are multiplied like any value.
  void gather(Row first, Index count, Index kh, Index kw, Range channels, float* rows) const {
    const Index e3 = height_.input_of(first.e3, kh);
    Range inside = width_.outputs_reading({first.e2, count}, kw, e2_range(input_));
    if (inside.size == 0 || overlap({e3, 1}, e3_range(input_)).size == 0) inside = {first.e2, 0};
    const Index before = inside.begin - first.e2;
    const auto clear = [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row)
        std::fill_n(rows + row * kernels::kLeftStride, channels.size, 0.0F);
    };
    clear(0, before);
    clear(before + inside.size, count);
    if (inside.size == 0) return;
    for_each_piece(channels, kCells, [&](Range piece) {
      Sticks sticks =
          down_rows(input_, {first.e4, e3, width_.input_of(inside.begin, kw)}, inside.size, piece);
      sticks.stride *= width_.stride;
      decode_from_lane(codec_, sticks, piece.begin % kCells,
                       rows + before * kernels::kLeftStride + (piece.begin - channels.begin),
                       kernels::kLeftStride);
    });
  }

  void write(const Patch& patch, float* sums) const override {
    float bias[kCells];
    decode_bias(patch, bias);
    Encoding encoding = activation_of(step_);
    encoding.bias = bias;
    encode(patch, sums, encoding);
  }

  const Block& input_;
  const Block& kernel_;
  WindowAxis height_, width_;
};

}  // namespace

bool run_convolution(const ComputeStep& step, Carry carry) {
  if (carry.from == nullptr && carry.to == nullptr && try_diagonal_convolution(step, activation_of(step)))
    return false;
  return StickConvolution(step, carry).run();
}

}  // namespace nnpa::datapath
