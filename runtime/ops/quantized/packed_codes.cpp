#include "nnpa/runtime/ops/quantized/packed_codes.hpp"

#include "nnpa/runtime/ops/nn/product.hpp"
#include "nnpa/runtime/ops/quantized/codes.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

template <int kBits>
void unpack_row(const std::uint8_t* row, bool is_signed, Index length, std::uint8_t* codes) {
  constexpr int kInAByte = 8 / kBits;
  const Index whole = length / kInAByte;
#pragma omp simd
  for (Index byte = 0; byte < whole; ++byte) {
#pragma GCC unroll 4
    for (int k = 0; k < kInAByte; ++k)
      codes[byte * kInAByte + k] = low_bits(row[byte] >> (k * kBits), kBits, is_signed);
  }
  for (Index i = whole * kInAByte; i < length; ++i)
    codes[i] = low_bits(row[whole] >> (i % kInAByte * kBits), kBits, is_signed);
}

/// Has `convert` turn each row of input 0 into a row of `length` elements of `dtype`.
template <typename Convert>
Prepared map_rows(const NodeView& node, DType dtype, Index length, Convert convert) {
  TensorType output{dtype, node.shape(0)};
  const Index given = std::exchange(output.shape.back(), length);
  const auto kernel = [=](const KernelArgs& args) {
    kernels::parallel_for(args.outputs[0].size() / length, grain_for(length), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row)
        convert(args.in<std::uint8_t>(0) + row * given, args.out<std::uint8_t>() + row * length);
    });
  };
  return {{output}, kernel, {{HostKernel::arithmetic, std::max(output.size(), node.type(0).size())}}};
}

void check_packed(const NodeView& node, std::size_t input, const CodePacking& packing) {
  check_min_rank(node, input, 1);
  if (node.dtype(input) != DType::uint8)
    unsupported("packed codes of type ", dtype_name(node.dtype(input)), " are not supported");
  require(node.shape(input).back() >= packing.row_bytes(), "the shape ", node.shape(input),
          " does not hold rows of ", packing.length, " codes of ", packing.bits, " bits");
}

Prepared prepare_unpack(const NodeView& node) {
  const CodePacking packing = CodePacking::of(node.attributes());
  check_packed(node, 0, packing);
  return map_rows(node, packing.is_signed ? DType::int8 : DType::uint8, packing.length,
                  [packing](const std::uint8_t* row, std::uint8_t* codes) { packing.unpack(row, codes); });
}

Prepared prepare_pack(const NodeView& node) {
  const CodePacking packing = CodePacking::of(node.attributes());
  require(element_size(node.dtype(0)) == 1 && node.type(0).dim(-1) == packing.length, "the codes do not fit");
  return map_rows(node, DType::uint8, packing.row_bytes(),
                  [packing](const std::uint8_t* codes, std::uint8_t* row) {
                    const int bits = packing.bits;
                    std::fill_n(row, packing.row_bytes(), 0);
                    for (Index i = 0; i < packing.length; ++i)
                      row[i * bits / 8] |= low_bits(codes[i], bits, false) << (i * bits % 8);
                  });
}

// The weights are dequantized a panel at a time, into memory that stays in the cache.
struct BlockProduct {
  static constexpr std::size_t kCodes = 1, kBias = 2, kScales = 3, kZeros = 4;
  static constexpr Index kPanel = 128;

  CodePacking packing;
  Index block, blocks, m, n;
  kernels::Clamp clamp;

  template <typename Code>
  void dequantize_row(const KernelArgs& args, Index row, std::uint8_t* unpacked, float* weights) const {
    packing.unpack(args.in<std::uint8_t>(kCodes) + row * args.inputs[kCodes].shape()[1], unpacked);
    const Code* codes = reinterpret_cast<const Code*>(unpacked);
    for (Index index = 0; index < blocks; ++index) {
      const float scale = args.in<float>(kScales)[row * blocks + index];
      const int zero = args.has(kZeros) ? code_at(args.inputs[kZeros], row * blocks + index) : 0;
      const Index end = std::min(packing.length, (index + 1) * block);
#pragma omp simd
      for (Index i = index * block; i < end; ++i) weights[i] = static_cast<float>(codes[i] - zero) * scale;
    }
  }

  void operator()(const KernelArgs& args) const {
    const Index k = packing.length;
    auto* panel = reinterpret_cast<float*>(args.scratch);
    auto* unpacked = reinterpret_cast<std::uint8_t*>(panel + kPanel * k);
    for (Index first = 0; first < n; first += kPanel) {
      const Index width = std::min(kPanel, n - first);
      kernels::parallel_for(width, grain_for(k), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          packing.is_signed ? dequantize_row<std::int8_t>(args, first + i, unpacked + i * k, panel + i * k)
                            : dequantize_row<std::uint8_t>(args, first + i, unpacked + i * k, panel + i * k);
        }
      });
      kernels::gemm(kernels::Gemm{.m = m,
                                  .n = width,
                                  .k = k,
                                  .a = {args.in<float>(0), k},
                                  .b = {panel, 1, k},
                                  .c = {args.out<float>() + first, n},
                                  .bias = {args.has(kBias) ? args.in<float>(kBias) + first : nullptr},
                                  .clamp = clamp});
    }
  }
};

Prepared prepare_block_matmul(const NodeView& node) {
  const CodePacking packing = CodePacking::of(node.attributes());
  check_packed(node, BlockProduct::kCodes, packing);
  const Index k = packing.length, n = node.shape(BlockProduct::kCodes)[0];
  const Index block = node.attributes().integer("block_size");
  require(block > 0 && k > 0 && node.type(BlockProduct::kCodes).rank() == 2,
          "the weights are no matrix of blocks");
  const Index blocks = (k - 1) / block + 1;
  const DType dtype = shared_dtype(node, {BlockProduct::kBias, BlockProduct::kScales});
  check_type(node, 0, DType::float32);
  require(!node.has(BlockProduct::kBias) || node.type(BlockProduct::kBias).size() == n, "the bias needs ", n,
          " values");
  require_shape(node, BlockProduct::kScales, "the scales", {n, blocks});
  require_shape(node, BlockProduct::kZeros, "the zero points", {n, blocks});
  const ProductShape shape(node.shape(0), {n, k}, false, true);
  Prepared prepared{{{dtype, shape.output}},
                    BlockProduct{packing, std::min(block, k), blocks, node.type(0).size() / k, n,
                                 fused_clamp(node.attributes())},
                    product_cost(dtype, shape.multiply_adds()),
                    BlockProduct::kPanel * k * (sizeof(float) + 1)};
  prepared.cost.push_back({HostKernel::arithmetic, n * k});
  return prepared;
}

}  // namespace

CodePacking CodePacking::of(const Attributes& attributes) {
  const std::int64_t bits = attributes.integer("bits"), length = attributes.integer("length");
  require((bits == 2 || bits == 4 || bits == 8) && length >= 0 && length <= INT64_MAX / 16, "a row of ",
          length, " codes of ", bits, " bits cannot be packed");
  return {static_cast<int>(bits), attributes.flag("signed"), length};
}

Attributes CodePacking::attributes() const {
  return {{"bits", std::int64_t{bits}}, {"signed", std::int64_t{is_signed}}, {"length", length}};
}

void CodePacking::unpack(const std::uint8_t* row, std::uint8_t* codes) const {
  (bits == 2 ? unpack_row<2> : bits == 4 ? unpack_row<4> : unpack_row<8>)(row, is_signed, length, codes);
}

ValueId pack_codes(Builder& builder, ValueId codes, const CodePacking& packing) {
  return builder.op("nnpa::PackCodes", {codes}, packing.attributes());
}

ValueId unpack_codes(Builder& builder, ValueId packed, const CodePacking& packing) {
  return builder.op("nnpa::UnpackCodes", {packed}, packing.attributes());
}

void register_packed_codes(Registry& registry) {
  registry.add({.name = "nnpa::PackCodes", .prepare = prepare_pack});
  registry.add({.name = "nnpa::UnpackCodes", .prepare = prepare_unpack});
  registry.add(
      {.name = std::string(kBlockMatMul), .min_inputs = 2, .max_inputs = 5, .prepare = prepare_block_matmul});
}

}  // namespace nnpa::ops
