// Strided 8-bit matrices as operands of the blocked product.
#include <algorithm>
#include <vector>

#include "nnpa/sim/kernels/gemm.hpp"
#include "nnpa/sim/kernels/packing.hpp"

namespace nnpa::kernels {
namespace {

/// Flipping the top bit maps unsigned codes onto signed ones, and keeps their differences.
std::int8_t sign_flip(const IntegerOperand& operand) { return operand.is_unsigned ? -128 : 0; }

/// Widens `count` values of an operand along a row, less their zero points.
void widen_row(const IntegerOperand& operand, Index batch, Index row, Index column, Index count,
               std::int16_t* __restrict target) {
  const std::int8_t flip = sign_flip(operand);
  const auto as_signed = [flip](std::int8_t code) { return static_cast<std::int8_t>(code ^ flip); };
  const std::int8_t* values = element(operand.values, batch, row, column);
  const Index stride = operand.values.column_stride;
  const std::int8_t no_zero_point = 0;
  const bool has_zeros = operand.zero_points.data != nullptr;
  const std::int8_t* zeros = has_zeros ? element(operand.zero_points, batch, row, column) : &no_zero_point;
  const Index zero_stride = has_zeros ? operand.zero_points.column_stride : 0;
  if (zero_stride == 0) {
    const std::int8_t zero = as_signed(*zeros);
    for (Index i = 0; i < count; ++i)
      target[i] = static_cast<std::int16_t>(as_signed(values[i * stride]) - zero);
    return;
  }
  for (Index i = 0; i < count; ++i) {
    target[i] = static_cast<std::int16_t>(as_signed(values[i * stride]) - as_signed(zeros[i * zero_stride]));
  }
}

class PairGemm final : public IntegerProduct<Pair> {
 public:
  explicit PairGemm(const IntegerGemm& problem) : problem_(problem) {
    batches = problem.batches;
    m = problem.m;
    n = problem.n;
    k = divide_up(problem.k, 2);
  }

  Rows<Pair> left(const Patch& patch, Pair* buffer) const override {
    const Index count = std::min(2 * patch.depth.end(), problem_.k) - 2 * patch.depth.begin;
    for (Index row = 0; row < patch.rows.size && count > 0; ++row) {
      Pair* words = buffer + row * kLeftStride;
      words[patch.depth.size - 1].odd = 0;
      widen_row(problem_.a, patch.batch, patch.rows.begin + row, 2 * patch.depth.begin, count, &words->even);
    }
    return {buffer, kLeftStride};
  }

  Panels<Pair> right(const Patch& patch, Pair* buffer) const override {
    std::int16_t even[kStripColumns] = {};
    std::int16_t odd[kStripColumns] = {};
    for (Index word = 0; word < patch.depth.size; ++word) {
      const Index row = 2 * (patch.depth.begin + word);
      widen_row(problem_.b, patch.batch, row, patch.columns.begin, patch.columns.size, even);
      // Past the last row, whatever is left here meets the left operand's zero.
      if (row + 1 < problem_.k) {
        widen_row(problem_.b, patch.batch, row + 1, patch.columns.begin, patch.columns.size, odd);
      }
      for (Index column = 0; column < patch.columns.size; column += kPanelColumns) {
        Pair* words = buffer + column * patch.depth.size + word * kPanelColumns;
        for (Index i = 0; i < kPanelColumns; ++i) words[i] = {even[column + i], odd[column + i]};
      }
    }
    return {buffer};
  }

  void finish(const Patch& patch, std::int32_t* sums) const override {
    for (Index row = patch.rows.begin; row < patch.rows.end(); ++row, sums += kStripColumns) {
      std::copy_n(sums, patch.columns.size, element(problem_.c, patch.batch, row, patch.columns.begin));
    }
  }

 private:
  const IntegerGemm& problem_;
};

/// Copies `count` codes of an operand along a row, with the bits of `flip` flipped.
void copy_codes(const IntegerOperand& operand, Index batch, Index row, Range columns, std::int8_t flip,
                std::int8_t* __restrict target) {
  const std::int8_t* values = element(operand.values, batch, row, columns.begin);
  const Index stride = operand.values.column_stride;
  for (Index i = 0; i < columns.size; ++i) target[i] = static_cast<std::int8_t>(values[i * stride] ^ flip);
}

/// The rows of A, or the columns of B, as signed codes. Each has one zero point.
struct Lines {
  /// `operand` has a line in each row.
  Lines(const IntegerOperand& operand, Index batches, Index count)
      : zeros(batches * count), sums(zeros.size()) {
    for (Index i = 0; i < batches * count; ++i) {
      const bool has_zeros = operand.zero_points.data != nullptr;
      const std::int8_t zero = has_zeros ? *element(operand.zero_points, i / count, i % count, 0) : 0;
      zeros[i] = zero ^ sign_flip(operand);
    }
  }

  void add_up(const IntegerOperand& operand, Index count, Index k) {
    const std::int8_t flip = sign_flip(operand);
    const Index across = operand.values.row_stride, along = operand.values.column_stride;
    for (Index first = 0; first < std::ssize(sums); first += count) {
      const std::int8_t* codes = element(operand.values, first / count, 0, 0);
      std::uint32_t* __restrict totals = &sums[first];
      // The inner loop goes the way that the codes lie.
      for (Index i = 0; along == 1 && i < count; ++i)
        for (Index j = 0; j < k; ++j) totals[i] += codes[i * across + j] ^ flip;
      for (Index j = 0; along != 1 && j < k; ++j)
        for (Index i = 0; i < count; ++i) totals[i] += codes[i * across + j * along] ^ flip;
    }
  }

  bool is_centred() const { return std::ranges::count(zeros, 0U) == std::ssize(zeros); }

  /// Unsigned, so that they wrap as the product's sums do.
  std::vector<std::uint32_t> zeros, sums;
};

IntegerOperand transposed(IntegerOperand operand) {
  std::swap(operand.values.row_stride, operand.values.column_stride);
  std::swap(operand.zero_points.row_stride, operand.zero_points.column_stride);
  return operand;
}

/// A code less its zero point has nine bits, so the dot product takes the bare codes. The sum of
/// (a - za) (b - zb) is then sum(a b) - zb sum(a) - za sum(b) + k za zb.
class QuadGemm final : public IntegerProduct<Quad> {
 public:
  explicit QuadGemm(const IntegerGemm& problem)
      : problem_(problem),
        rows_(problem.a, problem.batches, problem.m),
        columns_(transposed(problem.b), problem.batches, problem.n) {
    batches = problem.batches;
    m = problem.m;
    n = problem.n;
    k = divide_up(problem.k, 4);
    if (!columns_.is_centred()) rows_.add_up(problem.a, m, problem.k);
    if (!rows_.is_centred()) columns_.add_up(transposed(problem.b), n, problem.k);
  }

  Rows<Quad> left(const Patch& patch, Quad* buffer) const override {
    const Range depth{4 * patch.depth.begin,
                      std::min(4 * patch.depth.end(), problem_.k) - 4 * patch.depth.begin};
    const auto flip = static_cast<std::int8_t>(kLeftQuadFlip);
    for (Index row = 0; row < patch.rows.size && depth.size > 0; ++row) {
      Quad* words = buffer + row * kLeftStride;
      words[patch.depth.size - 1] = {flip, flip, flip, flip};
      copy_codes(problem_.a, patch.batch, patch.rows.begin + row, depth, flip ^ sign_flip(problem_.a),
                 reinterpret_cast<std::int8_t*>(words));
    }
    return {buffer, kLeftStride};
  }

  Panels<Quad> right(const Patch& patch, Quad* buffer) const override {
    std::int8_t codes[4][kStripColumns] = {};
    for (Index word = 0; word < patch.depth.size; ++word) {
      // Past the last row, whatever is left here meets the left operand's zeros.
      const Index first = 4 * (patch.depth.begin + word);
      for (Index row = first; row < std::min(first + 4, problem_.k); ++row)
        copy_codes(problem_.b, patch.batch, row, patch.columns, sign_flip(problem_.b), codes[row - first]);
      for (Index column = 0; column < patch.columns.size; column += kPanelColumns) {
        Quad* words = buffer + column * patch.depth.size + word * kPanelColumns;
        for (Index i = 0; i < kPanelColumns; ++i)
          words[i] = {codes[0][column + i], codes[1][column + i], codes[2][column + i], codes[3][column + i]};
      }
    }
    return {buffer};
  }

  void finish(const Patch& patch, std::int32_t* sums) const override {
    const Index first = patch.batch * n + patch.columns.begin, count = patch.columns.size;
    const std::uint32_t *zb = &columns_.zeros[first], *sum_b = &columns_.sums[first];
    for (Index row = patch.rows.begin; row < patch.rows.end(); ++row, sums += kStripColumns) {
      const std::uint32_t za = rows_.zeros[patch.batch * m + row];
      const std::uint32_t centred_a =
          rows_.sums[patch.batch * m + row] - static_cast<std::uint32_t>(problem_.k) * za;
      std::int32_t* __restrict c = element(problem_.c, patch.batch, row, patch.columns.begin);
      for (Index i = 0; i < count; ++i)
        c[i] = static_cast<std::int32_t>(sums[i] - zb[i] * centred_a - za * sum_b[i]);
    }
  }

 private:
  const IntegerGemm& problem_;
  Lines rows_, columns_;
};

}  // namespace

void gemm(const IntegerGemm& problem) {
  has_dot_product() ? multiply(QuadGemm(problem)) : multiply(PairGemm(problem));
}

}  // namespace nnpa::kernels
