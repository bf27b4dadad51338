#include "nnpa/runtime/lowering/rules/int8_operands.hpp"

#include <array>
#include <utility>

#include "nnpa/runtime/ops/nn/product.hpp"
#include "nnpa/runtime/passes/int8/coded.hpp"
#include "nnpa/sim/kernels/copy.hpp"

namespace nnpa::lowering {
namespace {

using enum ops::QuantizedInput;
using sim::HostKernel;

constexpr std::uint8_t kSignBit = 0x80, kAllBits = 0xFF;
/// The most products of two codes that are certain to add up within 32 bits.
constexpr std::int64_t kMostTerms = INT32_MAX / (128 * 128);

/// `zeros` is null if the operand has none.
std::int32_t signed_zero(DType codes, const Tensor* zeros, std::int64_t index = 0) {
  const std::int32_t zero = zeros != nullptr ? ops::code_at(*zeros, zeros->size() == 1 ? 0 : index) : 0;
  return codes == DType::uint8 ? zero - 128 : zero;
}

isa::TensorView tile_codes(const DeviceCall& call, const HostCodes& dense, isa::Layout layout,
                           const Tiling& tiling) {
  isa::TensorView view{layout, isa::DataType::int8, tiling.dims()};
  view.data = call.context().scratch(view.bytes());
  const std::int64_t cells = converted_cells(view);
  charge_host(call, "tile", HostKernel::copy, cells, 2 * cells, {dense.reading, sim::writing(view)});
  if (call.context().computes_values()) write_codes(dense.data, tiling, view);
  return view;
}

}  // namespace

void charge_host(const DeviceCall& call, const char* name, HostKernel kernel, std::int64_t items,
                 std::int64_t bytes, std::initializer_list<sim::Access> accesses) {
  call.context().run_on_host(traces::HostActivity::layout, name,
                             {kernel, static_cast<std::uint64_t>(items), static_cast<std::uint64_t>(bytes)},
                             accesses);
}

DType codes_type_of_a(const Lowering& node) {
  const DType given = node.program().dtype(node.op().input(kOperandA));
  if (given != DType::float32) return given;
  return node.has(kZeroA) ? node.program().dtype(node.op().input(kZeroA)) : DType::int8;
}

HostCodes codes_of_a(const DeviceCall& call, DType given, DType codes, bool has_zero, std::int64_t size) {
  const bool has_values = call.context().computes_values();
  if (given != DType::float32) return {has_values ? call.host_in(kOperandA).data<std::int8_t>() : nullptr};
  auto* made = host_scratch<std::int8_t>(call, size);
  charge_host(call, "quantize", HostKernel::quantize, size, 5 * size, {writing(made, size)});
  if (has_values) {
    const ops::QuantizationStep step{*call.host_in(kScaleA).data<float>(),
                                     has_zero ? ops::code_at(call.host_in(kZeroA)) : 0};
    ops::quantize_as(codes, call.host_in(kOperandA).data<float>(), step, reinterpret_cast<std::byte*>(made),
                     size);
  }
  return {made, reading(made, size)};
}

CodeProduct::CodeProduct(const Lowering& node)
    : has_zero_a_(node.has(kZeroA)),
      has_zero_b_(node.has(kZeroB)),
      given_a_(node.program().dtype(node.op().input(kOperandA))),
      codes_a_(codes_type_of_a(node)),
      codes_b_(node.program().dtype(node.op().input(kOperandB))),
      size_a_(element_count(node.shape(kOperandA))) {
  offset_a = !passes::is_centred(node.program(), node.op(), kOperandA);
  doubled = !passes::is_centred(node.program(), node.op(), kOperandB);
  const bool may_stay_real = given_a_ == DType::float32 && !doubled;
  if (node.op().is("QuantizedConv")) {
    shape_convolution(node, may_stay_real);
  } else {
    shape_matmul(node, may_stay_real);
  }
  need(depth() <= kMostTerms, "its sums could overflow the s8 unit's 32 bits");
}

void CodeProduct::shape_matmul(const Lowering& node, bool may_stay_real) {
  transpose_a_ = node.attributes().flag("transpose_a");
  transpose_b_ = node.attributes().flag("transpose_b");
  const ops::ProductShape shape(node.shape(kOperandA), node.shape(kOperandB), transpose_a_, transpose_b_);
  const std::int64_t stack = element_count(shape.batch);
  m = shape.m;
  n = shape.n;
  k = shape.k;
  a_stack = element_count(shape.a_batch);
  b_stack = element_count(shape.b_batch);
  need((a_stack == 1 || a_stack == stack) && (b_stack == 1 || b_stack == stack),
       "the s8 unit broadcasts only single matrices");

  Tiling a = tile_matrices({a_stack, m, k});
  output = tile_matrices({stack, m, n});
  rows_ = tile_matrices({a_stack, m, depth()});
  if (transpose_a_) {
    a = tile_axes({a_stack, k, m}, kNoAxis, 2, 1);
  } else if (b_stack == 1) {
    // Every row meets the same matrix, so the rows may lie in any order.
    a = may_stay_real ? node.rows(kOperandA) : tile_rows(node.shape(kOperandA), node.max_rows(depth()));
    output = with_row_length(a, n);
    rows_ = with_row_length(a, depth());
    m *= std::exchange(a_stack, 1);
  }
  if (may_stay_real) real_a = a;
}

void CodeProduct::shape_convolution(const Lowering& node, bool may_stay_real) {
  const ops::ConvShape& shape =
      convolution_.emplace(node.attributes(), node.shape(kOperandA), node.shape(kOperandB));
  need(shape.groups == 1, "the device has no grouped or depthwise convolution");
  m = shape.patches.positions();
  n = shape.out_channels;
  k = shape.filter_size;
  a_stack = shape.batch;
  const RowLimit limit = node.max_rows(depth());
  rows_ = cut_rows(tile_matrices({a_stack, m, depth()}), limit);
  output = cut_rows(tile_axes({a_stack, n, m}, kNoAxis, 2, 1), limit);
  if (may_stay_real && shape.patches.is_identity())
    real_a = cut_rows(tile_axes({a_stack, k, m}, kNoAxis, 2, 1), limit);
}

std::int32_t CodeProduct::zero_a(const DeviceCall& call) const {
  return signed_zero(codes_a_, has_zero_a_ ? &call.host_in(kZeroA) : nullptr);
}

std::int64_t CodeProduct::excess(const DeviceCall& call, std::int64_t column, std::int32_t sum_of_b) const {
  const std::int64_t za = zero_a(call);
  const std::int64_t zb =
      doubled ? signed_zero(codes_b_, has_zero_b_ ? &call.host_in(kZeroB) : nullptr, column) : 0;
  // Over k terms the device sums a b + (-a - 1) zb, which is sum(a b) - zb sum(a) - k zb. The product is the
  // sum of (a - za) (b - zb), which is sum(a b) - zb sum(a) - za sum(b) + k za zb. The terms that depend on
  // A's row cancel in the difference.
  return za * sum_of_b - k * zb * (za + 1);
}

void CodeProduct::arrange_a(DeviceCall& call, const std::int8_t* codes, std::int8_t* pixels,
                            std::int8_t* rows) const {
  const std::int64_t pitch = depth();
  const std::uint8_t shift = codes_a_ == DType::uint8 ? kSignBit : 0;
  const bool unfolds = convolution_ && !convolution_->patches.is_identity();
  if (unfolds) {
    const ops::Patches& patches = convolution_->patches;
    const std::int64_t channels = convolution_->channels, plane = patches.plane_size();
    for (std::int64_t image = 0; image < a_stack; ++image) {
      kernels::strided_copy(std::array{plane, channels}, 1, codes + image * channels * plane,
                            std::array<std::int64_t, 2>{1, plane}, pixels,
                            std::array<std::int64_t, 2>{channels, 1});
      if (shift != 0) ops::flip_bits(pixels, shift, pixels, channels * plane);
      patches.unfold_rows(pixels, channels, static_cast<std::int8_t>(zero_a(call)), rows + image * m * pitch,
                          pitch);
    }
  } else {
    const bool by_column = transpose_a_ || convolution_;
    const std::array<std::int64_t, 3> strides{m * k, by_column ? 1 : k, by_column ? m : 1};
    kernels::strided_copy(std::array{a_stack, m, k}, 1, codes, strides, rows,
                          std::array<std::int64_t, 3>{m * pitch, pitch, 1});
    if (shift != 0) ops::flip_bits(rows, shift, rows, a_stack * m * pitch);
  }
  for (std::int8_t* row = rows; doubled && row != rows + a_stack * m * pitch; row += pitch)
    ops::flip_bits(row, kAllBits, row + k, k);
}

isa::TensorView CodeProduct::tile_a(DeviceCall& call) const {
  HostCodes codes = codes_of_a(call, given_a_, codes_a_, has_zero_a_, size_a_);
  if (convolution_ || transpose_a_ || doubled || codes_a_ == DType::uint8) {
    const std::int64_t size = element_count(std::array{a_stack, m, depth()});
    auto* rows = host_scratch<std::int8_t>(call, size);
    auto* pixels = convolution_ ? host_scratch<std::int8_t>(call, size_a_ / a_stack) : nullptr;
    if (convolution_ || transpose_a_)
      charge_host(call, "transpose", HostKernel::gather, size_a_, 2 * size_a_, {codes.reading});
    charge_host(call, convolution_ ? "unfold" : "arrange", HostKernel::copy, size, size_a_ + size,
                {codes.reading, writing(rows, size)});
    if (call.context().computes_values()) arrange_a(call, codes.data, pixels, rows);
    codes = {rows, reading(rows, size)};
  }
  return tile_codes(call, codes, isa::Layout::feature, rows_);
}

void CodeProduct::arrange_b(const Tensor& codes, const Tensor& zeros, std::int8_t* matrices) const {
  // A filter is stored channel by channel, and the unfolded rows go tap by tap.
  const std::int64_t taps = convolution_ ? convolution_->patches.taps() : 1, channels = k / taps;
  const bool by_column = convolution_ || transpose_b_;
  const std::array<std::int64_t, 4> from{k * n, 1, by_column ? taps : n, by_column ? k : 1};
  kernels::strided_copy(std::array{b_stack, taps, channels, n}, 1, codes.bytes(), from, matrices,
                        std::array<std::int64_t, 4>{depth() * n, channels * n, n, 1});
  for (std::int8_t* matrix = matrices; matrix != matrices + b_stack * depth() * n; matrix += depth() * n) {
    if (codes_b_ == DType::uint8) ops::flip_bits(matrix, kSignBit, matrix, k * n);
    if (!doubled) continue;
    std::int8_t* first = matrix + k * n;
    for (std::int64_t column = 0; column < n; ++column)
      first[column] = signed_zero(codes_b_, zeros ? &zeros : nullptr, column);
    for (std::int64_t row = 1; row < k; ++row) std::copy_n(first, n, first + row * n);
  }
}

isa::TensorView CodeProduct::tile_b(DeviceCall& call) const {
  const std::int64_t size = b_stack * depth() * n;
  auto* matrices = host_scratch<std::int8_t>(call, size);
  charge_host(call, "arrange", convolution_ || transpose_b_ ? HostKernel::gather : HostKernel::copy, size,
              2 * size, {writing(matrices, size)});
  static const Tensor none;
  if (call.context().computes_values())
    arrange_b(call.host_in(kOperandB), has_zero_b_ ? call.host_in(kZeroB) : none, matrices);
  return tile_codes(call, {matrices, reading(matrices, size)}, isa::Layout::weights,
                    tile_matrices({b_stack, depth(), n}));
}

WeightsHandle CodeProduct::constant_b(Lowering& node) const {
  Program& program = node.program();
  const Tensor codes = program.elements(node.op().input(kOperandB));
  const Tensor zeros = doubled && has_zero_b_ ? program.elements(node.op().input(kZeroB)) : Tensor();
  const Shape shape{b_stack, depth(), n};
  Hash identity;
  identity.add("s8 weights")
      .add(codes.identity())
      .add(zeros.identity())
      .add(shape)
      .add(convolution_   ? 2
           : transpose_b_ ? 1
                          : 0);
  const auto fill = [product = *this, codes, zeros](Tensor& target) {
    product.arrange_b(codes.snapshot(), zeros, target.data<std::int8_t>());
  };
  return node.weights(program.constant(Tensor::deferred({DType::int8, shape}, fill, identity.value())),
                      tile_matrices(shape), isa::Layout::weights);
}

void CodeProduct::sum_columns(const isa::TensorView& b, std::int32_t* sums) const {
  constexpr auto kLanes = static_cast<std::int64_t>(isa::kStickCells);
  for (std::int64_t entry = 0; entry < b_stack; ++entry) {
    for (std::int64_t first = 0; first < n; first += kLanes) {
      // A stick interleaves two rows.
      const auto* stick = reinterpret_cast<const std::int8_t*>(b.data + b.offset(entry, 0, 0, first));
      std::array<std::int32_t, isa::kStickBytes> pairs{};
      for (std::int64_t row = 0; row + 1 < k; row += 2, stick += isa::kStickBytes)
        for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] += stick[i];
      for (std::int64_t lane = 0; lane < std::min(kLanes, n - first); ++lane)
        sums[entry * n + first + lane] =
            pairs[2 * lane] + pairs[2 * lane + 1] + (k % 2 != 0 ? stick[2 * lane] : 0);
    }
  }
}

}  // namespace nnpa::lowering
