// The three matmuls, on int8.
#include <algorithm>

#include "nnpa/sim/datapath/codes.hpp"
#include "nnpa/sim/datapath/matmul.hpp"
#include "nnpa/sim/kernels/quantize.hpp"

namespace nnpa::datapath {
namespace {

using kernels::kLeftStride;

void clear_code(kernels::Pair* row, Index k) { row[k / 2].odd = 0; }
void clear_code(kernels::Quad* row, Index k) {
  row[k / 4].values[k % 4] = static_cast<std::int8_t>(kernels::kLeftQuadFlip);
}

template <typename Word>
class Int8Matmul final : public Matmul<Word, std::int32_t> {
  using Base = Matmul<Word, std::int32_t>;
  using Base::a_, Base::b_, Base::codec_, Base::depth_, Base::k, Base::step_;
  using Base::columns_of, Base::for_each_stretch, Base::output, Base::parameters, Base::row_of_a,
      Base::stack_of, Base::violate, Base::write_products;

 public:
  Int8Matmul(const ComputeStep& step, Carry carry) : Base(step, carry) {
    k = kernels::divide_up(depth_.size, kWordCodes);
    const isa::Parameters& given = parameters();
    const auto value = [&](std::uint16_t cell) { return codec_.value(cell); };
    quantizer_ = {value(given.rec_scale_a), value(given.offset_a), static_cast<float>(given.clip_min),
                  static_cast<float>(given.clip_max)};
    scale_ = value(given.rec_scale_y) / (value(given.rec_scale_a) * value(given.rec_scale_b));
  }

  kernels::Rows<Word> left(const Patch& patch, Word* buffer) const override {
    const Range depth = depth_of(patch);
    const bool has_codes = step_.instruction->inputs[0].type == isa::DataType::int8;
    for_each_stretch(patch, [&](Row first, Range place) {
      for_each_piece(depth, has_codes ? 2 * kCells : kCells, [&](Range piece) {
        const Sticks sticks = down_rows(a_, row_of_a(first), place.size, piece);
        Word* rows = buffer + place.begin * kLeftStride + (piece.begin - depth.begin) / kWordCodes;
        if (piece.begin % kGroup == 0) return fetch_left(sticks, has_codes, rows);
        // Whole groups from here might leave the buffer.
        for (Index i = 0; i < sticks.count; ++i) {
          std::byte stick[isa::kStickBytes] = {};
          std::copy_n(sticks.data + i * sticks.stride, piece.size * (has_codes ? 1 : 2), stick);
          fetch_left({stick, 0, 1, piece.size}, has_codes, rows + i * kLeftStride);
        }
      });
    });
    // The spare part of B's last word is not zero.
    for (Index spare = depth.size; spare % kWordCodes != 0; ++spare) {
      for (Index row = 0; row < patch.rows.size; ++row) clear_code(buffer + row * kLeftStride, spare);
    }
    return {buffer, kLeftStride};
  }

  kernels::Panels<Word> right(const Patch& patch, Word* buffer) const override {
    if (k > 0) fetch_weights(weights_of(patch), buffer);
    return {buffer};
  }

  kernels::Bytes prefetch(const Patch& patch) const override {
    if (k == 0) return {};
    const Sticks sticks = weights_of(patch);
    return {sticks.data, sticks.count * sticks.stride};
  }

 private:
  static constexpr Index kWordCodes = std::is_same_v<Word, kernels::Pair> ? 2 : 4;

  void fetch_left(const Sticks& sticks, bool has_codes, Word* rows) const {
    if (has_codes) return fetch_codes(sticks, rows);
    if (quantize_cells(step_.extensions.cell_format, sticks, quantizer_, rows)) violate();
  }

  Range depth_of(const Patch& patch) const {
    return overlap({depth_.begin + kWordCodes * patch.depth.begin, kWordCodes * patch.depth.size}, depth_);
  }

  Sticks weights_of(const Patch& patch) const {
    const Range depth = depth_of(patch);
    return {b_.stick(stack_of(patch), 0, depth.begin, columns_of(patch).begin), isa::kStickBytes,
            kernels::divide_up(depth.size, 2), patch.columns.size};
  }

  void write(const Patch& patch, std::int32_t* sums) const override {
    if (step_.instruction->outputs[0].type == isa::DataType::int32) {
      write_sums(patch, sums);
      return;
    }
    constexpr Index kRows = 32;
    alignas(64) float products[kRows * kCells];
    for_each_piece({0, patch.rows.size}, kRows, [&](Range rows) {
      kernels::dequantize(sums + rows.begin * kCells, scale_, 0, products, rows.size * kCells);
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

  Quantizer quantizer_;
  float scale_;
};

}  // namespace

bool run_int8_matmul(const ComputeStep& step, Carry carry) {
  // A quad must not straddle two sticks of A.
  if (kernels::has_dot_product() && step.inputs[1].origin.e2 % 4 == 0)
    return Int8Matmul<kernels::Quad>(step, carry).run();
  return Int8Matmul<kernels::Pair>(step, carry).run();
}

}  // namespace nnpa::datapath
