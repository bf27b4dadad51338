// The conditions on convolutions and pools.
#include "nnpa/runtime/ops/nn/window.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/legality.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

constexpr std::int64_t kLargestKernel = 64, kLargestConvStride = 13, kLargestPoolStride = 30;

// TensorFlow's SAME gives ceil(size / stride) outputs, and puts an odd pad's extra position at the end.
bool has_device_padding(const ops::Window& window, const Shape& input) {
  bool none = true, same = true;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::int64_t size = input[axis + 2], stride = window.strides[axis];
    const std::int64_t outputs = (size + stride - 1) / stride;
    const std::int64_t total = std::max<std::int64_t>((outputs - 1) * stride + window.kernel[axis] - size, 0);
    none &= window.pads_begin[axis] == 0 && window.pads_end[axis] == 0;
    same &= window.pads_begin[axis] == total / 2 && window.pads_end[axis] == total - total / 2;
  }
  return none || same;
}

bool takes_any_size(const Op& op, const Version& version) {
  if (op.is("ConvTranspose")) return version.convolves_any_size;
  const bool is_same = op.attributes().string("auto_pad", "") == "SAME_UPPER";
  if (op.is("Conv")) return version.convolves_any_size && is_same;
  const auto is_zero = [](std::int64_t pad) { return pad == 0; };
  return version.pools_any_size && (is_same || std::ranges::all_of(op.attributes().ints("pads"), is_zero));
}

}  // namespace

Verdict pooled_size_objection(const Shape& image) {
  constexpr std::int64_t kLargestSide = 1024;
  if (std::max(image[2], image[3]) <= kLargestSide) return std::nullopt;
  return Objection{text("over a limit of the device: it pools maps of up to ", kLargestSide, " a side")};
}

Verdict window_objection(const Program& program, const Op& op, const Version& version) {
  const Attributes& attributes = op.attributes();
  const Shape& input = program.shape(op.input(0));
  const bool pools = !op.is("Conv") && !op.is("ConvTranspose");
  if (input.size() != 4) return Objection{"the compiler takes only 2-D windows to the device"};
  if (attributes.integer("group", 1) != 1)
    return Objection{"the device has no grouped or depthwise convolution"};
  if (std::ranges::any_of(attributes.ints("dilations"), [](std::int64_t step) { return step != 1; }))
    return Objection{"the device has no dilation"};

  if (!op.is("ConvTranspose")) {
    const Shape kernel =
        pools ? attributes.ints("kernel_shape") : ops::spatial_axes(program.shape(op.input(1)));
    const ops::Window window = ops::resolve_window(attributes, input, kernel);
    if (attributes.flag("ceil_mode")) return Objection{"the device has no ceil_mode"};
    if (attributes.flag("count_include_pad")) return Objection{"the device has no count_include_pad"};
    if (attributes.string("auto_pad", "") == "SAME_LOWER" || !has_device_padding(window, input))
      return Objection{"its padding is neither zero nor TensorFlow's SAME"};
    const std::int64_t largest_stride = pools ? kLargestPoolStride : kLargestConvStride;
    if (std::ranges::max(window.kernel) > kLargestKernel ||
        std::ranges::max(window.strides) > largest_stride) {
      return Objection{text("over a limit of the device: a kernel may be up to ", kLargestKernel,
                            " and a stride up to ", largest_stride)};
    }
  }
  if (Verdict verdict = pools ? pooled_size_objection(input) : Verdict()) return verdict;
  const passes::SymbolicShape& dims = program.symbols()->shape(op.input(0));
  if (const passes::Dim sides = dims[2] * dims[3]; !sides.is_static() && !takes_any_size(op, version))
    return blame_symbols(sides, "leaves the height or the width open");
  return std::nullopt;
}

}  // namespace nnpa::stacks::onnx_mlir
