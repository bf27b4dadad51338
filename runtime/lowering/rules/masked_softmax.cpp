// A softmax with a prepared mask. The device cannot broadcast, so the entries of the scores' stack take turns
// at one small copy of the mask.
#include "nnpa/runtime/ops/nn/masked_softmax.hpp"

#include "nnpa/runtime/lowering/parts.hpp"
#include "nnpa/runtime/lowering/rules/rules.hpp"
#include "nnpa/runtime/lowering/rules/softmax.hpp"

namespace nnpa::lowering {
namespace {

using isa::Function;
using isa::TensorView;

constexpr std::size_t kPreparedBias = ops::kPreparedMask + ops::kMaskBias,
                      kPreparedGain = ops::kPreparedMask + ops::kMaskGain,
                      kPreparedKeep = ops::kPreparedMask + ops::kMaskKeep;

/// How a mask is tiled, and which of its entries go with each entry of the scores.
class MaskLayout {
 public:
  /// `aligned` would repeat the mask to the size of the scores. `readers` softmaxes share the mask.
  MaskLayout(const Tiling& aligned, std::int64_t readers) : runs_(aligned.stack), tiling_(aligned) {
    // The host tiles about this many cells in the time that it takes to start an instruction. So a mask that
    // is smaller is repeated for several entries, and the more so the more often it is used.
    constexpr std::int64_t kCellsWorthAnInstruction = 16 << 10, kMostReaders = 16;
    const std::int64_t worthwhile = kCellsWorthAnInstruction * std::min(readers, kMostReaders);
    const auto entry_cells =
        aligned.e2.extent * static_cast<std::int64_t>(isa::round_up(aligned.e1.extent, isa::kStickCells));

    const std::int64_t sharing = !runs_.empty() && runs_.back().stride == 0 ? runs_.back().extent : 1;
    is_row_ =
        aligned.e2.stride == 0 && (sharing == aligned.dims().e4 || sharing * entry_cells >= worthwhile / 4);
    if (is_row_) {
      tiling_.e2 = {};
      block_ = sharing;
    }
    bool joins = !is_row_;
    for (std::size_t level = runs_.size(); level-- > 0;) {
      Run& kept = tiling_.stack[level];
      const std::int64_t extent = kept.extent;
      if (kept.stride == 0) {
        kept.extent = 1;
        while (joins && kept.extent < extent &&
               (extent % kept.extent != 0 || block_ * kept.extent * entry_cells < worthwhile))
          ++kept.extent;
      }
      if (joins) block_ *= kept.extent;
      joins &= kept.extent == extent;
    }
  }

  const Tiling& tiling() const { return tiling_; }
  /// Whether each entry of the mask is one row, which BATCHNORM applies to all the rows of several entries.
  bool is_row() const { return is_row_; }

  /// Calls visit(first, count, part) for consecutive stretches of `count` entries from `start` on. `first`
  /// counts from `start`, and `part` cuts the matching entries out of a tiled mask.
  template <typename Visit>
  void for_each_stretch(std::uint32_t start, std::uint32_t entries, const Visit& visit) const {
    for (std::uint32_t first = 0; first < entries;) {
      const std::uint32_t count = std::min<std::int64_t>(block_ - (start + first) % block_, entries - first);
      visit(first, count, [&](const TensorView& mask) {
        return stack_slice(mask, entry_for(start + first), is_row_ ? 1 : count);
      });
      first += count;
    }
  }

 private:
  std::uint32_t entry_for(std::int64_t entry) const {
    std::int64_t own = 0, step = 1;
    for (std::size_t level = runs_.size(); level-- > 0; entry /= runs_[level].extent) {
      own += entry % tiling_.stack[level].extent * step;
      step *= tiling_.stack[level].extent;
    }
    return own;
  }

  std::vector<Run> runs_;
  /// Each run of its stack has an extent that divides that of the scores' run.
  Tiling tiling_;
  bool is_row_ = false;
  /// The entries of the scores that one instruction can take.
  std::int64_t block_ = 1;
};

struct MaskedSoftmaxCalls {
  MaskLayout layout;
  RowSoftmax softmax;
  bool drops;
  /// The shift of a BATCHNORM that only scales.
  WeightsHandle zeros;

  // A few entries at a time go through all the steps, so that they stay in the cache meanwhile.
  void operator()(DeviceCall& call) const {
    const std::uint32_t entries = call.out().dims.e4;
    const std::uint64_t fitting = staging_bytes(call.device()) / (call.out().bytes() / entries);
    const std::uint32_t step = even_step(entries, std::max<std::uint64_t>(fitting, 1), 1);
    for (std::uint32_t start = 0; start < entries; start += step) {
      const TensorView y = stack_slice(call.out(), start, step);
      const Temporary temporary(call, y.dims);
      // No instruction may write where it reads, so the results alternate between two tensors and end in y.
      const TensorView masked = drops ? y : temporary.view(), other = drops ? temporary.view() : y;
      apply_mask(call, start, stack_slice(call.in(0), start, step), other, masked);
      softmax.run(call, masked, other);
      if (drops) drop(call, start, other, y);
    }
  }

  void apply_mask(const DeviceCall& call, std::uint32_t start, const TensorView& x, const TensorView& spare,
                  const TensorView& y) const {
    layout.for_each_stretch(
        start, x.dims.e4, [&](std::uint32_t first, std::uint32_t count, const auto& part) {
          const TensorView gain = part(call.in(kPreparedGain)), bias = part(call.in(kPreparedBias));
          const TensorView from = stack_slice(x, first, count), to = stack_slice(y, first, count);
          if (layout.is_row()) return call.map(Function::batchnorm, {from, gain, bias}, to);
          const TensorView scaled = stack_slice(spare, first, count);
          call.map(Function::mul, {from, gain}, scaled);
          call.map(Function::add, {scaled, bias}, to);
        });
  }

  void drop(const DeviceCall& call, std::uint32_t start, const TensorView& x, const TensorView& y) const {
    layout.for_each_stretch(
        start, x.dims.e4, [&](std::uint32_t first, std::uint32_t count, const auto& part) {
          const TensorView keep = part(call.in(kPreparedKeep));
          const TensorView from = stack_slice(x, first, count), to = stack_slice(y, first, count);
          if (layout.is_row()) return call.map(Function::batchnorm, {from, keep, call.weights(zeros)}, to);
          call.map(Function::mul, {from, keep}, to);
        });
  }
};

DeviceForm lower_masked_softmax(Lowering& node) {
  const Shape& shape = node.shape(0);
  const Shape strides = broadcast_strides(node.shape(kPreparedBias), shape);
  // The first tiling of the scores that the mask can be lined up with. The last always will do.
  for (const Tiling& tiling : {node.rows(0), node.producer_tiling(0).value_or(node.rows(0)),
                               cut_rows(tile_matrices(shape), node.max_rows(shape.back()))}) {
    if (!holds_rows(tiling, shape) || tiling.e2.extent > node.limits().e2) continue;
    const std::optional<Tiling> aligned = restride(tiling, shape, strides);
    if (!aligned || aligned->dims() != tiling.dims()) continue;
    need_descriptor(tiling);
    MaskedSoftmaxCalls calls{MaskLayout(*aligned, node.program()[node.op().input(kPreparedBias)].uses),
                             row_softmax(node, tiling), node.has(kPreparedKeep), nullptr};
    if (calls.drops && calls.layout.is_row()) calls.zeros = node.filled(0, {1, 1, 1, tiling.dims().e1});
    DeviceForm form{.inputs = {tiling}, .outputs = {tiling}, .run = calls, .note = "it applies a mask"};
    if (!calls.softmax.note.empty()) form.note += "; " + calls.softmax.note;
    form.inputs.resize(ops::kPreparedMask);
    form.inputs.resize(node.op().inputs.size(), calls.layout.tiling());
    return form;
  }
  throw NotLowered("its mask cannot be lined up with its scores");
}

DeviceForm refuse_mask_preparation(Lowering& /*node*/) {
  throw NotLowered("the host makes a mask fit 16 bits, once for all the layers that use it");
}

}  // namespace

void add_masked_softmax_rules(Rules& rules) {
  rules.insert({{"MaskedSoftmax", {lower_masked_softmax}}, {"PrepareMask", {refuse_mask_preparation}}});
}

}  // namespace nnpa::lowering
