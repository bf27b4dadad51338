// What the matmuls on 16-bit cells and on int8 share.
#pragma once

#include <cmath>

#include "nnpa/sim/datapath/stick_product.hpp"

namespace nnpa::datapath {

inline float compare(isa::MatmulOp op, float product, float threshold) {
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

bool run_int8_matmul(const ComputeStep& step, Carry carry);

}  // namespace nnpa::datapath
