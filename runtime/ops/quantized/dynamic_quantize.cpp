// The operators that find a scale from the data.
#include "nnpa/runtime/ops/quantized/codes.hpp"
#include "nnpa/runtime/ops/quantized/quantized_product.hpp"

namespace nnpa::ops {
namespace {

Prepared prepare_dynamic_quantize(const NodeView& node) {
  require(node.dtype(0) == DType::float32, "x must be float32");
  const Index size = node.type(0).size();
  const auto kernel = [size](const KernelArgs& args) {
    const QuantizationStep step =
        step_for(kernels::value_range(args.in<float>(0), size), DType::uint8, false);
    kernels::quantize(args.in<float>(0), step.scale, step.zero_point, args.out<std::uint8_t>(), size);
    *args.out<float>(1) = step.scale;
    *args.out<std::uint8_t>(2) = step.zero_point;
  };
  return {{{DType::uint8, node.shape(0)}, {DType::float32, {}}, {DType::uint8, {}}},
          kernel,
          {{HostKernel::reduce, size}, {HostKernel::quantize, size}}};
}

Prepared prepare_find_scale(const NodeView& node) {
  require(node.dtype(0) == DType::float32, "x must be float32");
  const Attributes& attributes = node.attributes();
  const DType codes = attributes.flag("unsigned") ? DType::uint8 : DType::int8;
  const Index size = node.type(0).size(), rank = node.type(0).rank();
  Index inner = size;
  Shape shape;
  if (attributes.has("axis")) {
    const Index axis = normalize_axis(attributes.integer("axis"), rank);
    shape = {node.shape(0)[axis]};
    inner = axes_size(node.shape(0), axis + 1, rank);
  }
  const Index count = element_count(shape);

  const auto kernel = [=, symmetric = attributes.flag("symmetric")](const KernelArgs& args) {
    auto* ranges = reinterpret_cast<kernels::ValueRange*>(args.scratch);
    std::fill_n(ranges, count, kernels::ValueRange{0, 0});
    const auto* x = args.in<float>(0);
    for (Index first = 0; first < size;) {
      for (Index i = 0; i < count; ++i, first += inner) {
        const kernels::ValueRange run =
            inner == 1 ? kernels::ValueRange{x[first], x[first]} : kernels::value_range(x + first, inner);
        ranges[i] = {std::min(ranges[i].min, run.min), std::max(ranges[i].max, run.max)};
      }
    }
    for (Index i = 0; i < count; ++i) {
      const QuantizationStep step = step_for(ranges[i], codes, symmetric);
      args.out<float>(0)[i] = step.scale;
      args.out<std::uint8_t>(1)[i] = step.zero_point;
    }
  };
  return {{{DType::float32, shape}, {codes, shape}},
          kernel,
          {{HostKernel::reduce, size}},
          count * sizeof(kernels::ValueRange)};
}

}  // namespace

void register_dynamic_quantize(Registry& registry) {
  registry.add({.name = "DynamicQuantizeLinear",
                .prepare = prepare_dynamic_quantize,
                .note = "An all-zero input has the scale 1"});
  registry.add({.name = std::string(kFindScale), .prepare = prepare_find_scale});
}

}  // namespace nnpa::ops
