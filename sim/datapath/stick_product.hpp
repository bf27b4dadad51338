// What the matmuls and convolution share: a blocked product whose rows are those of the output block, and
// whose sums go either to the running state or, with the bias, into cells.
#pragma once

#include <atomic>
#include <cstring>

#include "nnpa/sim/datapath/functions.hpp"
#include "nnpa/sim/datapath/traversal.hpp"
#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::datapath {

using kernels::Patch;
static_assert(kernels::kStripColumns == kCells);

template <typename Word, typename Sum>
class StickProduct : public kernels::Product<Word, Sum> {
 public:
  /// Returns the range-violation flag.
  bool run() {
    if (!carry_.folds()) this->k = 0;
    kernels::multiply(*this);
    return violation_;
  }

  bool resume(const Patch& patch, Sum* sums) const final {
    if (carry_.from != nullptr)
      std::memcpy(sums, carry_.from + state_offset(patch), patch.rows.size * kStateRow);
    return carry_.from != nullptr;
  }

  void finish(const Patch& patch, Sum* sums) const final {
    if (carry_.to != nullptr) {
      std::memcpy(carry_.to + state_offset(patch), sums, patch.rows.size * kStateRow);
    } else {
      write(patch, sums);
    }
  }

 protected:
  /// If `stacked`, each E4 index has a right operand and a bias of its own. Otherwise rows are gathered
  /// across E4 and E3, so that small feature maps still fill the register tiles.
  StickProduct(const ComputeStep& step, Carry carry, bool stacked)
      : step_(step), codec_(step.extensions.cell_format), carry_(carry), stacked_(stacked) {
    this->batches = stacked ? output().dims.e4 : 1;
    this->m = row_count(output()) / this->batches;
    this->n = output().dims.e1;
  }
  ~StickProduct() = default;

  /// Turns complete sums into results.
  virtual void write(const Patch& patch, Sum* sums) const = 0;

  const Block& output() const { return step_.outputs[0]; }
  const isa::Parameters& parameters() const { return step_.instruction->parameters; }
  Range columns_of(const Patch& patch) const {
    return {output().origin.e1 + patch.columns.begin, patch.columns.size};
  }
  /// The E4 index of the patch's right operand and bias.
  Index stack_of(const Patch& patch) const { return stacked_ ? output().origin.e4 + patch.batch : 0; }

  /// Calls `visit(first, place)` for each stretch of the patch's rows along E2; `place` is its rows in the
  /// patch.
  template <typename Visit>
  void for_each_stretch(const Patch& patch, const Visit& visit) const {
    const Range rows{patch.batch * this->m + patch.rows.begin, patch.rows.size};
    for_each_piece(rows, output().dims.e2, [&](Range piece) {
      visit(nth_row(output(), piece.begin), Range{piece.begin - rows.begin, piece.size});
    });
  }

  void decode_bias(const Patch& patch, float* bias) const {
    codec_.decode(down_rows(step_.inputs[2], {stack_of(patch), 0, 0}, 1, {columns_of(patch).begin, kCells}),
                  bias, kCells);
  }

  void encode(const Patch& patch, const float* values, const Encoding& encoding) const {
    for_each_stretch(patch, [&](Row first, Range place) {
      const Sticks sticks = down_rows(output(), first, place.size, columns_of(patch));
      if (codec_.encode(values + place.begin * kCells, kCells, sticks, encoding)) violate();
    });
  }

  void violate() const { violation_.store(true, std::memory_order_relaxed); }

  const ComputeStep& step_;
  const Codec codec_;

 private:
  static constexpr Index kStateRow = kCells * sizeof(Sum);

  Index state_offset(const Patch& patch) const {
    return ((patch.columns.begin / kCells * this->batches + patch.batch) * this->m + patch.rows.begin) *
           kStateRow;
  }

  Carry carry_;
  bool stacked_;
  mutable std::atomic<bool> violation_ = false;
};

}  // namespace nnpa::datapath
