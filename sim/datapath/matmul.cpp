// The three matmuls, on 16-bit cells.
#include "nnpa/sim/datapath/matmul.hpp"

#include "nnpa/sim/datapath/rounded_sums.hpp"
#include "nnpa/sim/datapath/row_product.hpp"
#include "nnpa/sim/kernels/copy.hpp"

namespace nnpa::datapath {
namespace {

using kernels::kLeftStride;

/// The lanes up to the last that is not +0 in every stick. Each gate of a recurrent layer is padded to whole
/// sticks with such zeros.
Index lanes_before_zeros(const Sticks& sticks) {
  const auto cells_of = [&](Index i) {
    return reinterpret_cast<const std::uint16_t*>(sticks.data + i * sticks.stride);
  };
  if (cells_of(0)[sticks.lanes - 1] != 0) return sticks.lanes;
  std::uint16_t any[kCells] = {};
  for (Index i = 0; i < sticks.count; ++i) {
#pragma GCC unroll 8
    for (Index lane = 0; lane < kCells; ++lane) any[lane] |= cells_of(i)[lane];
  }
  Index lanes = sticks.lanes;
  while (lanes > 0 && any[lanes - 1] == 0) --lanes;
  return lanes;
}

class CellMatmul final : public Matmul<float, float> {
 public:
  CellMatmul(const ComputeStep& step, Carry carry) : Matmul(step, carry) { k = depth_.size; }

  kernels::Rows<float> left(const Patch& patch, float* buffer) const override {
    const Range depth = depth_of(patch);
    bool is_finite = !parameters().transpose_a;
    for_each_stretch(patch, [&](Row first, Range place) {
      const Row row = row_of_a(first);
      for_each_piece(depth, kCells, [&](Range piece) {
        float* target = buffer + place.begin * kLeftStride + (piece.begin - depth.begin);
        if (!parameters().transpose_a) {
          is_finite &= decode_from_lane(codec_, down_rows(a_, row, place.size, piece), piece.begin % kCells,
                                        target, kLeftStride);
          return;
        }
        for_each_piece({row.e2, place.size}, kCells, [&](Range rows) {
          decode_transposed(a_, row.e4, piece, rows, target + (rows.begin - row.e2) * kLeftStride,
                            kLeftStride);
        });
      });
    });
    return {buffer, kLeftStride, is_finite};
  }

  kernels::Panels<float> right(const Patch& patch, float* buffer) const override {
    const Range depth = depth_of(patch);
    const Range columns = columns_of(patch);
    if (depth.size == 0) return {buffer};
    if (!parameters().transpose_b) {
      const Sticks sticks = weights_of(patch);
      return {buffer, codec_.decode(sticks, buffer, kGroup, depth.size * kGroup), lanes_before_zeros(sticks)};
    }
    for_each_piece(columns, kGroup, [&](Range panel) {
      for_each_piece(depth, kCells, [&](Range piece) {
        float* target =
            buffer + (panel.begin - columns.begin) * depth.size + (piece.begin - depth.begin) * kGroup;
        decode_transposed(b_, stack_of(patch), panel, piece, target, kGroup);
      });
    });
    return {buffer};
  }

  bool add_unfetched(const Patch& patch, const kernels::Strip<float, float>& strip) const override {
    return strip.rows == 1 && k > 0 && !parameters().transpose_b &&
           step_.extensions.cell_format == isa::CellFormat::dlfloat16 &&
           step_.extensions.accumulation == isa::Accumulation::fp32 &&
           try_row_product(strip, weights_of(patch).data);
  }

  void add(const Patch& patch, const kernels::Strip<float, float>& strip) const override {
    add_products(step_.extensions, strip, patch.depth.begin, depth_.size);
  }

  kernels::Bytes prefetch(const Patch& patch) const override {
    if (parameters().transpose_b || k == 0) return {};
    return {weights_of(patch).data, patch.depth.size * Index{isa::kStickBytes}};
  }

 private:
  Range depth_of(const Patch& patch) const { return {depth_.begin + patch.depth.begin, patch.depth.size}; }

  Sticks weights_of(const Patch& patch) const {
    return down_rows(b_, {stack_of(patch), 0, depth_of(patch).begin}, patch.depth.size, columns_of(patch));
  }

  /// At most kCells rows, and columns within one stick.
  void decode_transposed(const Block& block, Index e4, Range rows, Range columns, float* target,
                         Index stride) const {
    const Index lane = columns.begin % kCells;
    alignas(64) float values[kCells * kCells];
    codec_.decode(
        down_rows(block, {e4, 0, rows.begin}, rows.size, {columns.begin - lane, lane + columns.size}), values,
        kCells);
    kernels::transpose(values + lane, kCells, rows.size, columns.size, target, stride);
  }

  void write(const Patch& patch, float* sums) const override { write_products(patch, sums); }
};

}  // namespace

bool run_matmul(const ComputeStep& step, Carry carry) {
  if (step.instruction->inputs[1].type == isa::DataType::int8) return run_int8_matmul(step, carry);
  return CellMatmul(step, carry).run();
}

}  // namespace nnpa::datapath
