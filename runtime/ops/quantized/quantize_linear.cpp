// QuantizeLinear, DequantizeLinear, and the two joined.
#include <array>
#include <cmath>
#include <limits>

#include "nnpa/runtime/ops/quantized/codes.hpp"
#include "nnpa/runtime/ops/quantized/quantized_product.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

/// Which scale each element has: one for all, one for each index along an axis, or one for each block of
/// that axis at every position of the others.
class ScaleLayout {
 public:
  explicit ScaleLayout(const NodeView& node) : inner_(node.type(0).size()) {
    require(!node.has(2) || node.type(2).size() == node.type(1).size(),
            "the scale and the zero point differ in size");
    if (node.type(1).size() == 1) return;
    Shape shape = node.shape(0);
    const Index axis = normalize_axis(node.attributes().integer("axis", 1), std::ssize(shape));
    outer_ = axes_size(shape, 0, axis);
    length_ = shape[axis];
    inner_ = axes_size(shape, axis + 1, std::ssize(shape));
    block_ = node.attributes().integer("block_size", 0);
    require(block_ >= 0, "block_size may not be negative");
    if (block_ > 0) blocks_ = shape[axis] = length_ / block_ + (length_ % block_ != 0 ? 1 : 0);
    require_shape(node, 1, "the scale", block_ > 0 ? shape : Shape{length_});
  }

  /// Calls `visit(first element, count, scale index)` for each run of elements that share a scale.
  template <typename Visit>
  void for_each_run(const Visit& visit) const {
    if (outer_ * length_ == 1 && block_ == 0) return visit(0, inner_, 0);
    if (block_ > 0 && inner_ == 1) {
      return kernels::parallel_for(outer_ * blocks_, grain_for(block_), [&](Index begin, Index end) {
        for (Index at = begin; at < end; ++at) {
          const Index first = at % blocks_ * block_;
          visit(at / blocks_ * length_ + first, std::min(block_, length_ - first), at);
        }
      });
    }
    kernels::parallel_for(outer_ * length_, grain_for(inner_), [&](Index begin, Index end) {
      for (Index row = begin, index = begin % length_; row < end; ++row) {
        if (block_ == 0) {
          visit(row * inner_, inner_, index);
        } else {
          const Index first_scale = (row / length_ * blocks_ + index / block_) * inner_;
          for (Index i = 0; i < inner_; ++i) visit(row * inner_ + i, 1, first_scale + i);
        }
        if (++index == length_) index = 0;
      }
    });
  }

 private:
  Index outer_ = 1, length_ = 1, inner_, block_ = 0, blocks_ = 0;
};

/// Shorter runs are not worth a call to a vector kernel.
constexpr Index kShortRun = 8;

template <typename Code>
void quantize_runs(const ScaleLayout& layout, const KernelArgs& args) {
  using Limits = std::numeric_limits<Code>;
  const float *x = args.in<float>(0), *scales = args.in<float>(1);
  const Code* zeros = args.in<Code>(2);
  Code* q = args.out<Code>();
  layout.for_each_run([&](Index first, Index count, Index at) {
    const std::int32_t zero = zeros != nullptr ? zeros[at] : 0;
    if constexpr (sizeof(Code) == 1) {
      if (count >= kShortRun) return kernels::quantize(x + first, scales[at], zero, q + first, count);
    }
    for (Index i = first; i < first + count; ++i) {
      const double steps = std::nearbyint(x[i] / scales[at]);
      q[i] = std::isnan(steps) ? zero : std::clamp<double>(steps + zero, Limits::min(), Limits::max());
    }
  });
  if (const int bits = sub_byte_bits(args.outputs[0].dtype()); bits != 0) {
    const int least = Limits::is_signed ? -(1 << (bits - 1)) : 0;
    for (Code& code : std::span(q, args.outputs[0].size()))
      code = std::clamp<int>(code, least, least + (1 << bits) - 1);
  }
}

template <typename Code>
void dequantize_runs(const ScaleLayout& layout, const KernelArgs& args) {
  const Code *q = args.in<Code>(0), *zeros = args.in<Code>(2);
  const auto* scales = args.in<float>(1);
  auto* x = args.out<float>();
  layout.for_each_run([&](Index first, Index count, Index at) {
    const std::int64_t zero = zeros != nullptr ? zeros[at] : 0;
    if constexpr (sizeof(Code) == 1) {
      if (count >= kShortRun) return kernels::dequantize(q + first, scales[at], zero, x + first, count);
    }
    for (Index i = first; i < first + count; ++i) x[i] = static_cast<float>(q[i] - zero) * scales[at];
  });
}

template <typename Visit>
void dispatch_codes(DType dtype, const Visit& visit) {
  dispatch_among<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t>(held_as(dtype), visit);
}

Prepared prepare_quantize(const NodeView& node) {
  require(node.dtype(0) == DType::float32 && node.dtype(1) == DType::float32,
          "x and its scale must be float32");
  // A half precision is widened, like any half-precision value on the host.
  if (node.attributes().integer("precision", 0) == static_cast<std::int64_t>(DType::float64))
    unsupported("a division in float64 is not supported");
  const std::int64_t declared = node.attributes().integer("output_dtype", 0);
  require(declared >= 0 && declared < static_cast<int>(DType::sequence), "unknown output_dtype ", declared);
  const DType codes = node.has(2)     ? node.dtype(2)
                      : declared != 0 ? static_cast<DType>(declared)
                                      : DType::uint8;
  Prepared prepared{.outputs = {{codes, node.shape(0)}},
                    .cost = {{HostKernel::quantize, node.type(0).size()}}};
  dispatch_codes(codes, [&]<typename Code>(Code) {
    prepared.kernel = [layout = ScaleLayout(node)](const KernelArgs& args) {
      quantize_runs<Code>(layout, args);
    };
  });
  return prepared;
}

ValueIds expand_quantize(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  if (node.dtype(0) != DType::int32 && node.dtype(1) != DType::int32) return {};
  return {builder.op(
      "QuantizeLinear",
      {builder.cast(inputs[0], DType::float32), builder.cast(inputs[1], DType::float32), inputs[2]},
      node.attributes())};
}

/// A result of another type than float32 is a cast of that one.
ValueIds expand_dequantize(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  if (node.attributes().integer("output_dtype", 0) == 0) return {};
  const DType dtype = attribute_dtype(node, "output_dtype");
  require(dtype == DType::float32 || is_half(dtype), "output_dtype cannot be ", dtype_name(dtype));
  if (dtype == DType::float32) return {};
  Attributes attributes = node.attributes();
  attributes.erase("output_dtype");
  return {builder.cast(builder.op("DequantizeLinear", inputs, std::move(attributes)), dtype)};
}

Prepared prepare_dequantize(const NodeView& node) {
  require(node.dtype(1) == DType::float32, "the scale must be float32");
  Prepared prepared{.outputs = {{DType::float32, node.shape(0)}},
                    .cost = {{HostKernel::dequantize, node.type(0).size()}}};
  dispatch_codes(shared_dtype(node, {2}), [&]<typename Code>(Code) {
    prepared.kernel = [layout = ScaleLayout(node)](const KernelArgs& args) {
      dequantize_runs<Code>(layout, args);
    };
  });
  return prepared;
}

/// Looks each code up in a table of what the two steps make of it.
Prepared prepare_requantize(const NodeView& node) {
  const DType from = shared_dtype(node, {2}), to = node.dtype(4);
  require(is_8_bit(from) && is_8_bit(to), "the codes must be int8 or uint8");
  for (const std::size_t input : {1, 3}) {
    require(node.dtype(input) == DType::float32 && node.type(input).size() == 1 &&
                node.type(input + 1).size() == 1,
            "each side needs one float32 scale and one zero point");
  }
  const Index size = node.type(0).size();
  const auto kernel = [=](const KernelArgs& args) {
    std::array<float, 256> values;
    for (int bits = 0; bits < 256; ++bits) {
      const int code = from == DType::uint8 || bits < 128 ? bits : bits - 256;
      values[bits] = static_cast<float>(code - code_at(args.inputs[2])) * *args.in<float>(1);
    }
    std::array<std::byte, 256> table;
    quantize_as(to, values.data(), {*args.in<float>(3), code_at(args.inputs[4])}, table.data(), table.size());
    std::transform(args.in<std::uint8_t>(0), args.in<std::uint8_t>(0) + size, args.out<std::byte>(),
                   [&](std::uint8_t bits) { return table[bits]; });
  };
  return {{{to, node.shape(0)}}, kernel, {{HostKernel::quantize, size}}};
}

}  // namespace

void register_quantize_linear(Registry& registry) {
  const std::string limits = "Integer codes";
  for (const std::string domain : {"", "com.microsoft::"}) {
    registry.add({.name = domain + "QuantizeLinear",
                  .min_inputs = 2,
                  .max_inputs = 3,
                  .prepare = prepare_quantize,
                  .expand = expand_quantize,
                  .note = limits,
                  .traits = {.keeps_shape = true},
                  .known_attributes = {"axis", "block_size", "saturate"}});
    registry.add({.name = domain + "DequantizeLinear",
                  .min_inputs = 2,
                  .max_inputs = 3,
                  .prepare = prepare_dequantize,
                  .expand = expand_dequantize,
                  .note = limits,
                  .traits = {.keeps_shape = true},
                  .known_attributes = {"axis", "block_size"}});
  }
  registry.add(
      {.name = std::string(kRequantize), .min_inputs = 5, .max_inputs = 5, .prepare = prepare_requantize});
}

}  // namespace nnpa::ops
