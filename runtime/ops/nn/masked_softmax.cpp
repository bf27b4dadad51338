#include "nnpa/runtime/ops/nn/masked_softmax.hpp"

#include <cmath>
#include <limits>

#include "nnpa/runtime/graph/half.hpp"
#include "nnpa/runtime/ops/nn/operands.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

/// One row of a part of a mask. Its step is zero if one number stands for the whole row.
struct PartRow {
  const float* data;
  Index step;

  float operator[](Index column) const { return data[column * step]; }
};

/// Finds the rows of an input that broadcasts to a larger shape. An absent input is all ones.
class PartRows {
 public:
  PartRows(const NodeView& node, std::size_t input, const Shape& whole)
      : input_(input), shape_(whole), strides_(whole.size(), 0) {
    if (!node.has(input)) return;
    check_type(node, input, DType::float32);
    require(broadcast_shapes(node.shape(input), whole) == whole, "a mask does not broadcast to ", whole);
    strides_ = broadcast_strides(node.shape(input), whole);
  }

  PartRow at(const KernelArgs& args, Index row) const {
    static constexpr float kOne = 1;
    if (!args.has(input_)) return {&kOne, 0};
    Index offset = 0;
    for (std::size_t axis = shape_.size() - 1; axis-- > 0; row /= shape_[axis])
      offset += row % shape_[axis] * strides_[axis];
    return {args.in<float>(input_) + offset, strides_.back()};
  }

 private:
  std::size_t input_;
  Shape shape_, strides_;
};

/// The mask that a node has among its inputs, from `first` on.
struct MaskInputs {
  PartRows bias, gain, keep;
  bool zeroes_nan;
  DType sum_type;

  MaskInputs(const NodeView& node, std::size_t first, const Shape& whole)
      : bias(node, first + kMaskBias, whole),
        gain(node, first + kMaskGain, whole),
        keep(node, first + kMaskKeep, whole),
        zeroes_nan(node.attributes().flag(kZeroesNan)),
        sum_type(node.attributes().has(kSumType) ? attribute_dtype(node, kSumType) : DType::float32) {}

  float rounded(float sum) const {
    return is_half(sum_type) ? widen_half(sum_type, narrow_to_half(sum_type, sum)) : sum;
  }

  /// The distance between neighbouring sums near `number`.
  float spacing_at(float number) const {
    const int fraction_bits = sum_type == DType::float16 ? 10 : sum_type == DType::bfloat16 ? 7 : 23;
    return number == 0 ? 0 : std::ldexp(1.0F, std::ilogb(number) - fraction_bits);
  }
};

template <typename Body>
void for_each_masked_row(Index rows, Index columns, const Body& body) {
  kernels::parallel_for(rows, grain_for(columns), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) body(row);
  });
}

Prepared prepare_masked_softmax(const NodeView& node) {
  check_type(node, 0, DType::float32);
  require(node.type(0).rank() > 0, "the scores need an axis");
  const Index size = node.type(0).size(), columns = node.type(0).dim(-1);
  const bool drops = node.has(kExactMask + kMaskKeep);
  const auto kernel = [=, mask = MaskInputs(node, kExactMask, node.shape(0))](const KernelArgs& args) {
    for_each_masked_row(size / columns, columns, [&](Index row) {
      const float* x = args.in<float>(0) + row * columns;
      float* y = args.out<float>() + row * columns;
      const PartRow bias = mask.bias.at(args, row), gain = mask.gain.at(args, row);
      for (Index i = 0; i < columns; ++i) y[i] = (gain[i] == 0 ? 0 : x[i] * gain[i]) + bias[i];
      if (is_half(mask.sum_type)) std::transform(y, y + columns, y, [&](float z) { return mask.rounded(z); });
      kernels::softmax(y, y, 1, columns);
      if (!drops) return;
      const PartRow keep = mask.keep.at(args, row);
      for (Index i = 0; i < columns; ++i)
        y[i] = keep[i] == 0 || (mask.zeroes_nan && std::isnan(y[i])) ? 0 : y[i];
    });
  };
  return {{node.type(0)},
          kernel,
          {{HostKernel::softmax, size}, {HostKernel::arithmetic, (drops ? 2 : 1) * size}}};
}

/// A softmax does not change if a whole row is shifted. So each row of the bias is moved until its greatest
/// value is near zero, where a cell has room for the scores beside it, even if the row is wholly masked.
class MaskPreparation {
 public:
  MaskPreparation(const NodeView& node, const Shape& shape)
      : mask_(node, 0, shape),
        columns_(shape.back()),
        format_(static_cast<isa::CellFormat>(node.attributes().integer(kCellFormat, 0))) {}

  void operator()(const KernelArgs& args) const {
    for_each_masked_row(args.outputs[0].size() / columns_, columns_, [&](Index row) { prepare(args, row); });
  }

 private:
  /// The row's greatest bias, or NaN if it has one.
  float greatest(PartRow bias) const {
    float top = -std::numeric_limits<float>::infinity();
    for (Index i = 0; i < columns_; ++i) top = bias[i] > top || std::isnan(bias[i]) ? bias[i] : top;
    return mask_.rounded(top);
  }

  /// The model's sum loses the digits of a score that are below the spacing at `top`: beside -1e9, all that
  /// is under 32. This gives the number beside which a cell loses the same digits.
  float level_for(float top) const {
    constexpr float kNegligibleSpacing = 1.0F / 64;
    const float spacing = mask_.spacing_at(top);
    const int fraction_bits = format_ == isa::CellFormat::dlfloat16 ? 9 : 10;
    return spacing <= kNegligibleSpacing ? 0 : -1.5F * std::ldexp(spacing, fraction_bits);
  }

  void prepare(const KernelArgs& args, Index row) const {
    const auto output = [&](std::size_t part) {
      return part < args.outputs.size() ? args.out<float>(part) + row * columns_ : nullptr;
    };
    float *new_bias = output(kMaskBias), *new_gain = output(kMaskGain), *new_keep = output(kMaskKeep);
    const PartRow bias = mask_.bias.at(args, row), gain = mask_.gain.at(args, row);
    const float top = greatest(bias);

    bool keeps_some = true;
    if (new_keep != nullptr) {
      const PartRow keep = mask_.keep.at(args, row);
      for (Index i = 0; i < columns_; ++i)
        new_keep[i] = mask_.zeroes_nan && !std::isfinite(top) ? 0 : keep[i];
      keeps_some = std::any_of(new_keep, new_keep + columns_, [](float x) { return x != 0; });
    }
    if (!std::isfinite(top)) {
      // The softmax is undefined. If that shows in the result, the NaN sends it to the host.
      std::fill_n(new_bias, columns_, keeps_some ? std::numeric_limits<float>::quiet_NaN() : 0);
      if (new_gain != nullptr) std::fill_n(new_gain, columns_, 0.0F);
      return;
    }

    const float lowest = -isa::largest_finite(format_);
    const float wanted_level = new_gain != nullptr ? level_for(top) : 0;
    // Beside a bias like the lowest float, nothing is left of any score.
    const bool absorbs = wanted_level < lowest / 2;
    const float level = absorbs ? 0 : wanted_level;
    constexpr float kNegligibleBias = 0x1p-24F;
    for (Index i = 0; i < columns_; ++i) {
      const float moved = mask_.rounded(bias[i]) - top + level;
      new_bias[i] = moved > -kNegligibleBias ? 0 : std::max(moved, lowest);
      // A barred score is dropped first, so that it can neither outweigh the bias nor overflow with it.
      if (new_gain != nullptr) new_gain[i] = absorbs || moved <= lowest ? 0 : gain[i];
    }
  }

  MaskInputs mask_;
  Index columns_;
  isa::CellFormat format_;
};

Prepared prepare_mask_preparation(const NodeView& node) {
  TensorType type{DType::float32, {1}};
  for (std::size_t part = 0; part < node.input_count(); ++part)
    type.shape = broadcast_shapes(type.shape, node.shape(part));
  const auto parts = static_cast<Index>(node.input_count());
  return {std::vector(node.input_count(), type),
          MaskPreparation(node, type.shape),
          {{HostKernel::reduce, type.size()}, {HostKernel::arithmetic, (parts + 1) * type.size()}}};
}

}  // namespace

void register_masked_softmax(Registry& registry) {
  registry.add({.name = std::string(kMaskedSoftmax),
                .min_inputs = 3,
                .max_inputs = 7,
                .prepare = prepare_masked_softmax,
                .traits = {.numerics = {Reach::pool, Hazard::squashes}}});
  registry.add({.name = std::string(kPrepareMask), .max_inputs = 3, .prepare = prepare_mask_preparation});
}

}  // namespace nnpa::ops
