// The three matmuls, on 16-bit cells and on int8.
#include <algorithm>
#include <cmath>

#include "nnpa/sim/datapath/rounded_sums.hpp"
#include "nnpa/sim/datapath/stick_product.hpp"
#include "nnpa/sim/kernels/copy.hpp"
#include "nnpa/sim/kernels/quantize.hpp"

namespace nnpa::datapath {
namespace {

using kernels::kLeftStride;
using kernels::Pair;

float compare(isa::MatmulOp op, float product, float threshold) {
  if (std::isnan(product) || std::isnan(threshold)) return product + threshold;
  switch (op) {
    case isa::MatmulOp::greater: return product > threshold ? 1 : 0;
    case isa::MatmulOp::greater_equal: return product >= threshold ? 1 : 0;
    case isa::MatmulOp::equal: return product == threshold ? 1 : 0;
    case isa::MatmulOp::not_equal: return product != threshold ? 1 : 0;
    case isa::MatmulOp::less_equal: return product <= threshold ? 1 : 0;
    default: return product < threshold ? 1 : 0;
  }
}

template <typename Word, typename Sum>
class Matmul : public StickProduct<Word, Sum> {
 protected:
  Matmul(const ComputeStep& step, Carry carry)
      : StickProduct<Word, Sum>(step, carry, step.instruction->function != isa::Function::matmul_bcast23),
        a_(step.inputs[0]),
        b_(step.inputs[1]),
        depth_(overlap(this->parameters().transpose_a ? e2_range(a_) : e1_range(a_),
                       this->parameters().transpose_b ? e1_range(b_) : e2_range(b_))) {}
  ~Matmul() = default;

  Row row_of_a(Row row) const {
    if (this->step_.instruction->function == isa::Function::matmul_bcast1) row.e4 = 0;
    return row;
  }

  /// Adds C to the products, or compares them with it, and stores the results.
  void write_products(const Patch& patch, float* products) const {
    float bias[kCells];
    this->decode_bias(patch, bias);
    const isa::MatmulOp op = this->parameters().matmul_op;
    if (op == isa::MatmulOp::add) {
      this->encode(patch, products, {.bias = bias});
      return;
    }
    for (float* row = products; row < products + patch.rows.size * kCells; row += kCells) {
      for (Index i = 0; i < patch.columns.size; ++i) row[i] = compare(op, row[i], bias[i]);
    }
    this->encode(patch, products, {});
  }

  const Block& a_;
  const Block& b_;
  /// The k that both blocks hold.
  const Range depth_;
};

class CellMatmul final : public Matmul<float, float> {
 public:
  CellMatmul(const ComputeStep& step, Carry carry) : Matmul(step, carry) { k = depth_.size; }

  kernels::Rows<float> left(const Patch& patch, float* buffer) const override {
    const Range depth = depth_of(patch);
    for_each_stretch(patch, [&](Row first, Range place) {
      const Row row = row_of_a(first);
      for_each_piece(depth, kCells, [&](Range piece) {
        float* target = buffer + place.begin * kLeftStride + (piece.begin - depth.begin);
        if (!parameters().transpose_a) {
          decode_from_lane(codec_, down_rows(a_, row, place.size, piece), piece.begin % kCells, target,
                           kLeftStride);
          return;
        }
        for_each_piece({row.e2, place.size}, kCells, [&](Range rows) {
          decode_transposed(a_, row.e4, piece, rows, target + (rows.begin - row.e2) * kLeftStride,
                            kLeftStride);
        });
      });
    });
    return {buffer, kLeftStride};
  }

  const float* right(const Patch& patch, float* buffer) const override {
    const Range depth = depth_of(patch);
    const Range columns = columns_of(patch);
    if (depth.size == 0) return buffer;
    if (!parameters().transpose_b) {
      codec_.decode(down_rows(b_, {stack_of(patch), 0, depth.begin}, depth.size, columns), buffer, kGroup,
                    depth.size * kGroup);
      return buffer;
    }
    for_each_piece(columns, kGroup, [&](Range panel) {
      for_each_piece(depth, kCells, [&](Range piece) {
        float* target =
            buffer + (panel.begin - columns.begin) * depth.size + (piece.begin - depth.begin) * kGroup;
        decode_transposed(b_, stack_of(patch), panel, piece, target, kGroup);
      });
    });
    return buffer;
  }

  void add(const Patch& patch, const kernels::Strip<float, float>& strip) const override {
    add_products(step_.extensions, strip, patch.depth.begin, depth_.size);
  }

  kernels::Bytes prefetch(const Patch& patch) const override {
    if (parameters().transpose_b || k == 0) return {};
    return {b_.stick(stack_of(patch), 0, depth_of(patch).begin, columns_of(patch).begin),
            patch.depth.size * Index{isa::kStickBytes}};
  }

 private:
  Range depth_of(const Patch& patch) const { return {depth_.begin + patch.depth.begin, patch.depth.size}; }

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

/// A stick of 4D-weights is already a row of pairs, so B only needs widening.
class Int8Matmul final : public Matmul<Pair, std::int32_t> {
 public:
  Int8Matmul(const ComputeStep& step, Carry carry) : Matmul(step, carry) {
    k = kernels::divide_up(depth_.size, 2);
  }

  kernels::Rows<Pair> left(const Patch& patch, Pair* buffer) const override {
    const Range depth = overlap({depth_.begin + 2 * patch.depth.begin, 2 * patch.depth.size}, depth_);
    if (depth.size == 0) return {buffer, kLeftStride};
    for_each_stretch(patch, [&](Row first, Range place) {
      Pair* words = buffer + place.begin * kLeftStride;
      const bool has_codes = step_.instruction->inputs[0].type == isa::DataType::int8;
      for_each_piece(depth, has_codes ? 2 * kCells : kCells, [&](Range piece) {
        const Sticks sticks = down_rows(a_, row_of_a(first), place.size, piece);
        Pair* target = words + (piece.begin - depth.begin) / 2;
        has_codes ? widen(sticks, target, kLeftStride) : quantize(sticks, target);
      });
    });
    // The spare half of B's last stick is not zero.
    for (Index row = 0; depth.size % 2 != 0 && row < patch.rows.size; ++row) {
      buffer[row * kLeftStride + depth.size / 2].odd = 0;
    }
    return {buffer, kLeftStride};
  }

  const Pair* right(const Patch& patch, Pair* buffer) const override {
    if (k > 0) widen(weights_of(patch), buffer, kGroup, patch.depth.size * kGroup);
    return buffer;
  }

  kernels::Bytes prefetch(const Patch& patch) const override {
    if (k == 0) return {};
    return {weights_of(patch).data, patch.depth.size * Index{isa::kStickBytes}};
  }

 private:
  Sticks weights_of(const Patch& patch) const {
    return {b_.stick(stack_of(patch), 0, depth_.begin + 2 * patch.depth.begin, columns_of(patch).begin),
            isa::kStickBytes, patch.depth.size, 2 * kGroup * kernels::divide_up(patch.columns.size, kGroup)};
  }

  /// Integers cannot carry a non-number: it raises the flag and counts as the code nearest zero.
  void quantize(const Sticks& sticks, Pair* words) const {
    const Quantizer quantizer{codec_.value(parameters().rec_scale_a), codec_.value(parameters().offset_a),
                              static_cast<float>(parameters().clip_min),
                              static_cast<float>(parameters().clip_max)};
    if (sticks.lanes % kGroup == 0) {
      if (codec_.quantize(sticks, quantizer, words, kLeftStride)) violate();
      return;
    }
    // The padding that would fill out the last group must not raise the flag.
    std::byte stick[isa::kStickBytes] = {};
    for (Index i = 0; i < sticks.count; ++i) {
      std::copy_n(sticks.data + i * sticks.stride, 2 * sticks.lanes, stick);
      const Sticks groups{stick, 0, 1, kernels::divide_up(sticks.lanes, kGroup) * kGroup};
      if (codec_.quantize(groups, quantizer, words + i * kLeftStride, 0)) violate();
    }
  }

  void write(const Patch& patch, std::int32_t* sums) const override {
    if (step_.instruction->outputs[0].type == isa::DataType::int32) {
      write_sums(patch, sums);
      return;
    }
    const float scale = codec_.value(parameters().rec_scale_y) /
                        (codec_.value(parameters().rec_scale_a) * codec_.value(parameters().rec_scale_b));
    constexpr Index kRows = 32;
    for_each_piece({0, patch.rows.size}, kRows, [&](Range rows) {
      alignas(64) float products[kRows * kCells];
      kernels::dequantize(sums + rows.begin * kCells, scale, 0, products, rows.size * kCells);
      write_products({patch.batch, {patch.rows.begin + rows.begin, rows.size}, patch.columns}, products);
    });
  }

  void write_sums(const Patch& patch, std::int32_t* sums) const {
    constexpr Index kLanes = isa::kStickBytes / sizeof(std::int32_t);
    const Range columns = columns_of(patch);
    for_each_stretch(patch, [&](Row first, Range place) {
      for (Index i = 0; i < place.size; ++i) {
        std::int32_t* row = sums + (place.begin + i) * kCells;
        std::fill(row + columns.size, row + kCells, 0);
        for (Index lane = 0; lane < columns.size; lane += kLanes) {
          std::memcpy(output().stick(first.e4, 0, first.e2 + i, columns.begin + lane), row + lane,
                      isa::kStickBytes);
        }
      }
    });
  }
};

}  // namespace

bool run_matmul(const ComputeStep& step, Carry carry) {
  if (step.instruction->inputs[1].type == isa::DataType::int8) return Int8Matmul(step, carry).run();
  return CellMatmul(step, carry).run();
}

}  // namespace nnpa::datapath
