// DFT and STFT. Both transform in double precision, and round once.
#include <kissfft/kissfft.hh>

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/ops/nn/operands.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

using Complex = std::complex<double>;

/// Calls `load(i, signal)` and `store(i, spectrum)` for each of `count` signals, which start as zeros.
template <typename Load, typename Store>
void transform_each(Index count, Index length, bool inverse, const Load& load, const Store& store) {
  MemoryLimit::check(length * sizeof(Complex), "a Fourier transform");
  kernels::parallel_for(count, 16 * grain_for(4 * length), [&](Index begin, Index end) {
    // A plan has scratch memory of its own, so threads cannot share one.
    const kissfft<double> plan(length, inverse);
    std::vector<Complex> signal(length), spectrum(length);
    for (Index i = begin; i < end; ++i) {
      std::ranges::fill(signal, 0);
      load(i, signal);
      plan.transform(signal.data(), spectrum.data());
      // A real signal's highest bin is real. Rounding noise there would flip its phase between pi and -pi.
      if (length % 2 == 0 && std::ranges::all_of(signal, [](Complex x) { return x.imag() == 0; }))
        spectrum[length / 2].imag(0);
      store(i, spectrum);
    }
  });
}

/// The usual count of 5 n log2 n operations, which is halved if either side is real.
Cost fft_cost(Index count, Index length, bool is_real) {
  const auto stages = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(length - 1)));
  return {HostKernel::arithmetic,
          multiply_sizes(multiply_sizes(count, length), 5 * stages) / (is_real ? 2 : 1)};
}

/// The last axis holds a real number, or the two parts of a complex one.
Index parts_of(const NodeView& node) {
  const Index parts = node.shape(0).back();
  require(parts == 1 || parts == 2, "the last axis of ", node.shape(0), " must be 1 (real) or 2 (complex)");
  return parts;
}

template <typename T>
Complex load_number(const T* at, Index parts) {
  return {at[0], parts == 2 ? at[1] : 0};
}

template <typename T>
void store_number(Complex number, T* at, Index parts) {
  at[0] = static_cast<T>(number.real());
  if (parts == 2) at[1] = static_cast<T>(number.imag());
}

struct Dft {
  /// The signals lie along the axis. `inner` counts numbers, not their parts.
  Index outer, inner, length;
  Index given, given_parts, kept, kept_parts;
  bool inverse;
  /// The input is one half of the spectrum of a real signal.
  bool mirrors;

  template <typename T>
  void run(const T* x, T* y) const {
    const auto load = [&](Index line, std::vector<Complex>& signal) {
      const T* first = x + (line / inner * given * inner + line % inner) * given_parts;
      for (Index k = 0; k < std::min(given, mirrors ? length / 2 + 1 : length); ++k) {
        signal[k] = load_number(first + k * inner * given_parts, given_parts);
        if (mirrors && k != 0 && 2 * k != length) signal[length - k] = std::conj(signal[k]);
      }
    };
    const auto store = [&](Index line, const std::vector<Complex>& spectrum) {
      T* first = y + (line / inner * kept * inner + line % inner) * kept_parts;
      const double divisor = inverse ? static_cast<double>(length) : 1;
      for (Index k = 0; k < kept; ++k)
        store_number(spectrum[k] / divisor, first + k * inner * kept_parts, kept_parts);
    };
    transform_each(outer * inner, length, inverse, load, store);
  }
};

Prepared prepare_dft(const NodeView& node) {
  constexpr int kAxisIsAnInput = 20;
  const DType dtype = shared_float_dtype(node);
  check_min_rank(node, 0, 2);
  Shape shape = node.shape(0);
  const std::int64_t last = std::ssize(shape) - 1;
  const std::int64_t given_axis = node.opset() < kAxisIsAnInput ? node.attributes().integer("axis", 1)
                                  : node.has(2)                 ? single_integer(node, 2)
                                                                : -2;
  const std::int64_t axis = normalize_axis(given_axis, last + 1);
  require(axis != last, "the last axis holds the parts of a number, and cannot be transformed");
  const bool inverse = node.attributes().flag("inverse"), one_sided = node.attributes().flag("onesided");
  const bool mirrors = inverse && one_sided;
  const Index parts = parts_of(node);
  require(!one_sided || inverse || parts == 1, "a one-sided transform takes a real signal");
  const Index length = node.has(1) ? single_integer(node, 1) : mirrors ? 2 * (shape[axis] - 1) : shape[axis];
  require(length > 0, "the length of the transform is ", length);

  const Dft dft{.outer = axes_size(shape, 0, axis),
                .inner = axes_size(shape, axis + 1, last),
                .length = length,
                .given = shape[axis],
                .given_parts = parts,
                .kept = one_sided && !inverse ? length / 2 + 1 : length,
                .kept_parts = mirrors ? 1 : 2,
                .inverse = inverse,
                .mirrors = mirrors};
  shape[axis] = dft.kept;
  shape.back() = dft.kept_parts;
  const auto make = [&]<typename T>(T) {
    return [dft](const KernelArgs& args) { dft.run(args.in<T>(0), args.out<T>()); };
  };
  return {{{dtype, shape}},
          float_kernel(dtype, make),
          {fft_cost(dft.outer * dft.inner, length, mirrors || parts == 1)}};
}

Prepared prepare_stft(const NodeView& node) {
  constexpr std::size_t kStep = 1, kWindow = 2, kLength = 3;
  const DType dtype = shared_float_dtype(node, {kWindow});
  const Shape& shape = node.shape(0);
  // PyTorch's exporter leaves out the last axis of a real signal, and ONNX Runtime accepts that.
  require(shape.size() == 2 || shape.size() == 3, "the signal must be (batch, samples, 1 or 2), not ", shape);
  const Index parts = shape.size() == 3 ? parts_of(node) : 1, samples = shape[1];
  const bool one_sided = node.attributes().flag("onesided", true);
  const Index step = single_integer(node, kStep);
  const Index length = node.has(kLength)   ? single_integer(node, kLength)
                       : node.has(kWindow) ? node.type(kWindow).size()
                                           : samples;
  require(step > 0 && length > 0, "frame_step and frame_length must be positive");
  require(length <= samples, "a frame of ", length, " is longer than the signal ", shape);
  require_shape(node, kWindow, "the window", {length});
  const Index frames = (samples - length) / step + 1, bins = one_sided ? length / 2 + 1 : length;
  const Index count = multiply_sizes(shape[0], frames);

  const auto make = [&]<typename T>(T) {
    return [=](const KernelArgs& args) {
      const T *x = args.in<T>(0), *window = args.in<T>(kWindow);
      const auto load = [&](Index frame, std::vector<Complex>& signal) {
        const T* first = x + (frame / frames * samples + frame % frames * step) * parts;
        for (Index i = 0; i < length; ++i)
          signal[i] = load_number(first + i * parts, parts) * (window != nullptr ? double{window[i]} : 1.0);
      };
      const auto store = [&](Index frame, const std::vector<Complex>& spectrum) {
        for (Index k = 0; k < bins; ++k) store_number(spectrum[k], args.out<T>() + (frame * bins + k) * 2, 2);
      };
      transform_each(count, length, false, load, store);
    };
  };
  return {{{dtype, {shape[0], frames, bins, 2}}},
          float_kernel(dtype, make),
          {fft_cost(count, length, parts == 1)}};
}

}  // namespace

void register_fourier(Registry& registry) {
  registry.add({.name = "DFT", .max_inputs = 3, .value_inputs = {1, 2}, .prepare = prepare_dft});
  registry.add(
      {.name = "STFT", .min_inputs = 2, .max_inputs = 4, .value_inputs = {1, 3}, .prepare = prepare_stft});
}

}  // namespace nnpa::ops
