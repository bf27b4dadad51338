// SOFTMAX, MOMENTS, NORM and REDUCE. Each stick is summed on its own, in the fixed order of kernels::sums,
// and the sticks' sums are added one by one in double precision: a cut between sticks changes nothing.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "nnpa/sim/datapath/functions.hpp"
#include "nnpa/sim/datapath/ordering.hpp"
#include "nnpa/sim/datapath/traversal.hpp"
#include "nnpa/sim/kernels/quantize.hpp"

namespace nnpa::datapath {
namespace {

/// Columns of a row that are decoded at once.
constexpr Index kPieceColumns = 64 * kCells;
constexpr float kEndless = std::numeric_limits<float>::infinity();

void add_sticks(const float* values, Index count, kernels::Sums& total) {
  for_each_piece({0, count}, kCells, [&](Range stick) {
    const kernels::Sums sums = kernels::sums(values + stick.begin, stick.size);
    total.values += sums.values;
    total.squares += sums.squares;
  });
}

/// Takes each output row from the carried state through `fold(row, state)` to either the carried state or
/// `write(row, state)`, which returns the range-violation flag.
template <typename State, typename Fold, typename Write>
bool reduce_rows(const ComputeStep& step, Carry carry, const Fold& fold, const Write& write) {
  static_assert(sizeof(State) <= kRowStateBytes);
  const Index rows = row_count(step.outputs[0]);
  const auto sticks = static_cast<Index>(step.inputs[0].packed_bytes() / isa::kStickBytes);
  return any_index(rows, sticks / rows, [&](Index index) {
    const Row row = nth_row(step.outputs[0], index);
    State state;
    if (carry.from != nullptr) std::memcpy(&state, carry.from + index * kRowStateBytes, sizeof state);
    if (carry.folds()) fold(row, state);
    if (carry.to == nullptr) return write(row, state);
    std::memcpy(carry.to + index * kRowStateBytes, &state, sizeof state);
    return false;
  });
}

bool encode_scalar(const Codec& codec, double value, const Block& block, Row row) {
  const float values[kGroup] = {static_cast<float>(value)};
  return encode_row(codec, values, block, row, {0, 1});
}

struct SoftmaxState {
  double sum = 0;
  float max = -kEndless;
};

/// The passes of SOFTMAX over a piece of one row, which is decoded on construction.
class SoftmaxPiece {
 public:
  SoftmaxPiece(const ComputeStep& step, Row row, Range columns)
      : step_(step), codec_(step.extensions.cell_format), row_(row), columns_(columns) {
    const Index mask = step.instruction->parameters.softmax_mask;
    live_ = mask == 0 ? columns.size : overlap(columns, {0, mask}).size;
    decode_row(codec_, step.inputs[0], row, {columns.begin, live_}, values_);
  }

  void fold_max(SoftmaxState& state) const {
    state.max = std::max(state.max, kernels::value_range(values_, live_).max);
  }

  /// Comes before fold_sum and write.
  void exponentiate(const SoftmaxState& state) {
    kernels::binary(kernels::Binary::sub, values_, state.max, values_, live_);
    kernels::unary(kernels::Unary::exp, values_, powers_, live_);
  }

  void fold_sum(SoftmaxState& state) const {
    kernels::Sums total{.values = state.sum};
    add_sticks(powers_, live_, total);
    state.sum = total.values;
  }

  bool write(const SoftmaxState& state) {
    if (step_.instruction->parameters.softmax_activation == isa::SoftmaxActivation::log) {
      auto logarithm = static_cast<float>(state.sum);
      kernels::unary(kernels::Unary::log, &logarithm, &logarithm, 1);
      kernels::binary(kernels::Binary::sub, values_, logarithm, values_, live_);
    } else {
      kernels::binary(kernels::Binary::mul, powers_, static_cast<float>(1 / state.sum), values_, live_);
    }
    std::fill(values_ + live_, values_ + columns_.size, 0.0F);
    return encode_row(codec_, values_, step_.outputs[0], row_, columns_);
  }

 private:
  const ComputeStep& step_;
  Codec codec_;
  Row row_;
  Range columns_;
  Index live_;
  alignas(64) float values_[kPieceColumns];
  alignas(64) float powers_[kPieceColumns];
};

struct Extreme {
  /// The best rank so far, negated when looking for the minimum.
  std::int32_t rank = std::numeric_limits<std::int32_t>::min();
  std::uint32_t index = 0;
  std::uint16_t cell = 0;
  bool spoiled = false;
};

class ExtremeSearch {
 public:
  explicit ExtremeSearch(const ComputeStep& step)
      : input_(step.inputs[0]), format_(step.extensions.cell_format) {
    const isa::ReduceOp op = step.instruction->parameters.reduce_op;
    sign_ = op == isa::ReduceOp::min || op == isa::ReduceOp::min_index ? -1 : 1;
    wants_index_ = op == isa::ReduceOp::min_index || op == isa::ReduceOp::max_index;
  }

  bool wants_index() const { return wants_index_; }

  void fold(const Row& row, Extreme& state) const {
    const Range whole{input_.origin.e1, input_.dims.e1 / kCells * kCells};
    if (whole.size > 0) fold_sticks(row, whole, state);
    scan(row, {whole.end(), input_.dims.e1 - whole.size}, kNoRank, state);
  }

 private:
  static constexpr std::int32_t kNoRank = 1 << 16;

  void fold_sticks(const Row& row, Range columns, Extreme& state) const {
    const Ranks ranks = rank_range({input_.stick(row.e4, row.e3, row.e2, columns.begin),
                                    static_cast<Index>(input_.stride_tile), columns.size / kCells, kCells});
    if (!isa::is_finite_cell(format_, std::max(ranks.greatest, -ranks.least)))
      return scan(row, columns, kNoRank, state);
    const std::int32_t extreme = sign_ < 0 ? ranks.least : ranks.greatest;
    if (sign_ * extreme <= state.rank) return;
    // A rank tells the cell, unless it is a zero of either sign.
    if (wants_index_ || extreme == 0) return scan(row, columns, sign_ * extreme, state);
    state.rank = sign_ * extreme;
    state.cell = static_cast<std::uint16_t>(extreme > 0 ? extreme : 0x8000 - extreme);
  }

  /// Cell by cell, until the best rank is `enough`.
  void scan(const Row& row, Range columns, std::int32_t enough, Extreme& state) const {
    for (Index first = columns.begin; first < columns.end() && state.rank != enough; first += kCells) {
      const auto* cells = reinterpret_cast<const std::uint16_t*>(input_.stick(row.e4, row.e3, row.e2, first));
      for (Index i = 0; i < std::min(kCells, columns.end() - first) && state.rank != enough; ++i) {
        if (!isa::is_finite_cell(format_, cells[i])) {
          state.spoiled = true;
        } else if (const std::int32_t rank = sign_ * rank_of(cells[i]); rank > state.rank) {
          state = {rank, static_cast<std::uint32_t>(first + i), cells[i], state.spoiled};
        }
      }
    }
  }

  const Block& input_;
  isa::CellFormat format_;
  std::int32_t sign_;
  bool wants_index_;
};

}  // namespace

bool run_softmax(const ComputeStep& step, Carry carry) {
  const Range columns = e1_range(step.inputs[0]);
  const bool whole = carry.from == nullptr && carry.to == nullptr;
  if (whole && columns.size <= kPieceColumns) {
    return any_index(row_count(step.outputs[0]), kernels::divide_up(4 * columns.size, kCells),
                     [&](Index index) {
                       SoftmaxPiece piece(step, nth_row(step.outputs[0], index), columns);
                       SoftmaxState state;
                       piece.fold_max(state);
                       piece.exponentiate(state);
                       piece.fold_sum(state);
                       return piece.write(state);
                     });
  }
  const auto fold = [&](Row row, SoftmaxState& state) {
    if (!carry.second_pass) {
      for_each_piece(columns, kPieceColumns,
                     [&](Range part) { SoftmaxPiece(step, row, part).fold_max(state); });
    }
    if (!carry.second_pass && !whole) return;
    for_each_piece(columns, kPieceColumns, [&](Range part) {
      SoftmaxPiece piece(step, row, part);
      piece.exponentiate(state);
      piece.fold_sum(state);
    });
  };
  return reduce_rows<SoftmaxState>(step, carry, fold, [&](Row row, const SoftmaxState& state) {
    bool violation = false;
    for_each_piece(overlap(columns, e1_range(step.outputs[0])), kPieceColumns, [&](Range part) {
      SoftmaxPiece piece(step, row, part);
      piece.exponentiate(state);
      violation |= piece.write(state);
    });
    return violation;
  });
}

bool run_moments(const ComputeStep& step, Carry carry) {
  const Codec codec(step.extensions.cell_format);
  const Block& input = step.inputs[0];
  const auto fold = [&](Row stack, kernels::Sums& total) {
    alignas(64) float values[kPieceColumns];
    if (input.dims.e3 == 1 && input.dims.e2 == 1) {
      for_each_piece(e1_range(input), kPieceColumns, [&](Range columns) {
        decode_row(codec, input, {stack.e4, input.origin.e3, input.origin.e2}, columns, values);
        add_sticks(values, columns.size, total);
      });
      return;
    }
    for_each_piece(e1_range(input), kCells, [&](Range columns) {
      for (Index e3 = input.origin.e3; e3 < e3_range(input).end(); ++e3) {
        for_each_piece(e2_range(input), kPieceColumns / kCells, [&](Range rows) {
          codec.decode(down_rows(input, {stack.e4, e3, rows.begin}, rows.size, columns), values, kCells);
          for (Index i = 0; i < rows.size; ++i) add_sticks(values + i * kCells, columns.size, total);
        });
      }
    });
  };
  const isa::Dims& dims = step.instruction->inputs[0].dims;
  const double count = static_cast<double>(dims.e3) * dims.e2 * dims.e1;
  return reduce_rows<kernels::Sums>(step, carry, fold, [&](Row stack, const kernels::Sums& total) {
    const double spread = std::max(total.squares - total.values * total.values / count, 0.0);
    const double variance = spread / (count - step.instruction->parameters.bessel_correction);
    const bool violation = encode_scalar(codec, total.values / count, step.outputs[0], stack);
    return encode_scalar(codec, variance, step.outputs[1], stack) || violation;
  });
}

bool run_norm(const ComputeStep& step, Carry carry) {
  const Codec codec(step.extensions.cell_format);
  const auto fold = [&](Row row, kernels::Sums& total) {
    for_each_piece(overlap(e1_range(step.inputs[0]), e1_range(step.inputs[1])), kPieceColumns,
                   [&](Range columns) {
                     alignas(64) float a[kPieceColumns];
                     alignas(64) float b[kPieceColumns];
                     decode_row(codec, step.inputs[0], row, columns, a);
                     decode_row(codec, step.inputs[1], row, columns, b);
                     kernels::binary(kernels::Binary::sub, a, b, a, columns.size);
                     add_sticks(a, columns.size, total);
                   });
  };
  return reduce_rows<kernels::Sums>(step, carry, fold, [&](Row row, const kernels::Sums& total) {
    return encode_scalar(codec, std::sqrt(total.squares), step.outputs[0], row);
  });
}

bool run_reduce(const ComputeStep& step, Carry carry) {
  const ExtremeSearch search(step);
  const auto fold = [&](const Row& row, Extreme& state) { search.fold(row, state); };
  const std::uint16_t no_number =
      isa::encode_cell(step.extensions.cell_format, std::numeric_limits<float>::quiet_NaN());
  return reduce_rows<Extreme>(step, carry, fold, [&](const Row& row, const Extreme& state) {
    std::byte* stick = step.outputs[0].stick(row.e4, row.e3, row.e2, 0);
    std::memset(stick, 0, isa::kStickBytes);
    if (search.wants_index()) {
      std::memcpy(stick, &state.index, sizeof state.index);
    } else {
      std::memcpy(stick, state.spoiled ? &no_number : &state.cell, sizeof state.cell);
    }
    return state.spoiled;
  });
}

}  // namespace nnpa::datapath
