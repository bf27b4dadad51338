// A quantized matmul or convolution as the s8 unit sees it: a stack of products of signed codes.
#pragma once

#include <optional>

#include "nnpa/runtime/lowering/rules/rules.hpp"
#include "nnpa/runtime/ops/nn/patches.hpp"
#include "nnpa/runtime/ops/quantized/codes.hpp"
#include "nnpa/runtime/ops/quantized/quantized_product.hpp"

namespace nnpa::lowering {

/// The s8 unit takes signed codes, so 128 is taken off unsigned codes and their zero points alike. That
/// leaves each difference (code - zero point) as it is.
///
/// The device knows no zero points. A's only shifts each column of the result by a constant. B's shifts each
/// result by the zero point times the sum of a row of A, which differs from cell to cell and is too large to
/// survive rounding to 16 bits. So the inner dimension is doubled instead: each row of A is followed by its
/// bitwise complement, -a - 1, which meets rows that hold B's zero points. The correction is then part of the
/// exact sum.
class CodeProduct {
 public:
  /// Throws NotLowered.
  explicit CodeProduct(const Lowering& node);

  /// Each entry of the stack multiplies m x k by k x n. An operand's stack may be one.
  std::int64_t m = 1, n = 1, k = 1, a_stack = 1, b_stack = 1;
  bool doubled = false;
  /// Whether A's zero point may be other than zero.
  bool offset_a = false;
  /// Set if the device quantizes A itself, from this 16-bit tensor.
  std::optional<Tiling> real_a;
  Tiling output;

  /// Quantizes and unfolds A on the host, as far as it needs that, and tiles it.
  isa::TensorView tile_a(DeviceCall& call) const;
  isa::TensorView tile_b(DeviceCall& call) const;
  /// B as a constant, tiled once.
  WeightsHandle constant_b(Lowering& node) const;

  std::int32_t zero_a(const DeviceCall& call) const;
  /// How far a column's sum on the device lies above the product's.
  std::int64_t excess(const DeviceCall& call, std::int64_t column, std::int32_t sum_of_b) const;
  /// The sum of each column of each matrix of a tiled B.
  void sum_columns(const isa::TensorView& b, std::int32_t* sums) const;

 private:
  std::int64_t depth() const { return doubled ? 2 * k : k; }
  void shape_matmul(const Lowering& node, bool may_stay_real);
  void shape_convolution(const Lowering& node, bool may_stay_real);
  /// `pixels` has room for one image of a convolution.
  void arrange_a(DeviceCall& call, const std::int8_t* codes, std::int8_t* pixels, std::int8_t* rows) const;
  /// Writes a dense b_stack x depth x n array. `zeros` may be no tensor.
  void arrange_b(const Tensor& codes, const Tensor& zeros, std::int8_t* matrices) const;

  /// Of A's codes, once they are arranged as dense rows.
  Tiling rows_;
  std::optional<ops::ConvShape> convolution_;
  bool transpose_a_ = false, transpose_b_ = false, has_zero_a_ = false, has_zero_b_ = false;
  /// Of A as it is given, of its codes, and of B's.
  DType given_a_{}, codes_a_{}, codes_b_{};
  std::int64_t size_a_ = 0;
};

/// A product of codes on a device without the s8 unit: the 16-bit product of the values that they stand for.
DeviceForm lower_dequantized(Lowering& node);

/// Host memory for the current step.
template <typename T>
T* host_scratch(const DeviceCall& call, std::int64_t count) {
  return reinterpret_cast<T*>(call.context().scratch(count * sizeof(T)));
}

/// Charges the host for work that feeds the device or reads its results.
void charge_host(const DeviceCall& call, const char* name, sim::HostKernel kernel, std::int64_t items,
                 std::int64_t bytes, std::initializer_list<sim::Access> accesses = {});

struct HostCodes {
  /// Not to be read without values.
  const std::int8_t* data = nullptr;
  /// It is empty for an operand of the node, whose address only the executor knows.
  sim::Access reading;
};

/// A's codes: A itself, or what quantizing it on the host gives.
HostCodes codes_of_a(const DeviceCall& call, DType given, DType codes, bool has_zero, std::int64_t size);

/// The type of A's codes.
DType codes_type_of_a(const Lowering& node);

}  // namespace nnpa::lowering
