// Strided copies, reduced to batches of two-dimensional ones.
#include "nnpa/sim/kernels/copy.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::kernels {
namespace {

/// Strides are in bytes.
struct CopyAxis {
  Index size = 1, source = 0, target = 0;
};

/// Elements of a transposed tile's side: the lines of both sides then stay in the first-level cache.
constexpr Index kTransposeTile = 16;
constexpr Index kCopyBytesPerThread = 1 << 16;

template <std::size_t kBytes>
void copy_elements(const std::byte* source, std::byte* target, CopyAxis outer, CopyAxis inner) {
  for (Index i = 0; i < outer.size; ++i, source += outer.source, target += outer.target) {
    for (Index j = 0; j < inner.size; ++j) {
      std::memcpy(target + j * inner.target, source + j * inner.source, kBytes);
    }
  }
}

/// Four-byte elements, dense along `outer` in the source and along `inner` in the target.
void transpose_words(const std::byte* source, std::byte* target, CopyAxis outer, CopyAxis inner) {
  using Quad = std::uint32_t __attribute__((vector_size(16)));
  const Index outer_quads = outer.size / 4 * 4;
  const Index inner_quads = inner.size / 4 * 4;
  for (Index j = 0; j < inner_quads; j += 4) {
    for (Index i = 0; i < outer_quads; i += 4) {
      const auto load = [&](Index row) {
        Quad quad;
        std::memcpy(&quad, source + (j + row) * inner.source + i * 4, sizeof quad);
        return quad;
      };
      const auto store = [&](Index row, Quad quad) {
        std::memcpy(target + (i + row) * outer.target + j * 4, &quad, sizeof quad);
      };
      const auto low = [](Quad a, Quad b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
      const auto high = [](Quad a, Quad b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
      const Quad a = load(0), b = load(1), c = load(2), d = load(3);
      store(0, low(low(a, c), low(b, d)));
      store(1, high(low(a, c), low(b, d)));
      store(2, low(high(a, c), high(b, d)));
      store(3, high(high(a, c), high(b, d)));
    }
  }
  if (inner_quads < inner.size) {
    copy_elements<4>(source + inner_quads * inner.source, target + inner_quads * 4,
                     {inner.size - inner_quads, inner.source, 4}, {outer_quads, 4, outer.target});
  }
  if (outer_quads < outer.size) {
    copy_elements<4>(source + outer_quads * 4, target + outer_quads * outer.target,
                     {outer.size - outer_quads, 4, outer.target}, inner);
  }
}

void copy_tile(Index bytes, const std::byte* source, std::byte* target, CopyAxis outer, CopyAxis inner) {
  if (inner.source == bytes && inner.target == bytes) {
    for (Index i = 0; i < outer.size; ++i) {
      std::memcpy(target + i * outer.target, source + i * outer.source, inner.size * bytes);
    }
  } else if (bytes == 4 && outer.source == 4 && inner.target == 4) {
    transpose_words(source, target, outer, inner);
  } else if (bytes == 1) {
    copy_elements<1>(source, target, outer, inner);
  } else if (bytes == 2) {
    copy_elements<2>(source, target, outer, inner);
  } else if (bytes == 4) {
    copy_elements<4>(source, target, outer, inner);
  } else {
    copy_elements<8>(source, target, outer, inner);
  }
}

/// The axes that matter, innermost first. Each is longer than one, so an array of any rank has under 64.
struct CopyAxes {
  std::array<CopyAxis, 64> axes;
  std::size_t count = 0;

  void append(CopyAxis axis) {
    CopyAxis& inner = axes[count > 0 ? count - 1 : 0];
    if (count > 0 && axis.source == inner.source * inner.size && axis.target == inner.target * inner.size) {
      inner.size *= axis.size;
    } else if (axis.size > 1) {
      axes.at(count++) = axis;
    }
  }
};

}  // namespace

void strided_copy(std::span<const Index> shape, std::size_t element_bytes, const void* source,
                  std::span<const Index> source_strides, void* target,
                  std::span<const Index> target_strides) {
  const auto bytes = static_cast<Index>(element_bytes);
  if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8) {
    throw std::invalid_argument("strided_copy: an element must have 1, 2, 4 or 8 bytes");
  }
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return;
  CopyAxes merged;
  for (std::size_t i = shape.size(); i-- > 0;) {
    merged.append({shape[i], source_strides[i] * bytes, target_strides[i] * bytes});
  }
  auto& axes = merged.axes;
  const std::size_t rank = std::max<std::size_t>(merged.count, 2);

  // A tile spans the axis along which the target is densest, and the one along which the source is.
  const auto bring = [&](std::size_t place, Index CopyAxis::* stride) {
    for (std::size_t i = place + 1; i < merged.count; ++i) {
      if (std::abs(axes[i].*stride) == bytes) std::swap(axes[place], axes[i]);
    }
  };
  bring(0, &CopyAxis::target);
  const bool scattered = std::abs(axes[0].source) > bytes;
  if (scattered) bring(1, &CopyAxis::source);
  const bool transposing = scattered && std::abs(axes[1].source) == bytes;

  const Index inner_step =
      std::min(axes[0].size, transposing ? 4 * kTransposeTile : kCopyBytesPerThread / bytes);
  const Index outer_step =
      std::min(axes[1].size, std::max(transposing ? kTransposeTile : 1, 1024 / inner_step));
  const Index inner_tiles = divide_up(axes[0].size, inner_step);
  const Index outer_tiles = divide_up(axes[1].size, outer_step);
  Index tiles = inner_tiles * outer_tiles;
  for (std::size_t i = 2; i < rank; ++i) tiles *= axes[i].size;

  parallel_for(
      tiles, divide_up(kCopyBytesPerThread, inner_step * outer_step * bytes), [&](Index begin, Index end) {
        for (Index tile = begin; tile < end; ++tile) {
          const auto* from = static_cast<const std::byte*>(source);
          auto* to = static_cast<std::byte*>(target);
          const auto enter = [&](const CopyAxis& axis, Index position, Index step) {
            from += position * axis.source;
            to += position * axis.target;
            return CopyAxis{std::min(step, axis.size - position), axis.source, axis.target};
          };
          const CopyAxis inner = enter(axes[0], tile % inner_tiles * inner_step, inner_step);
          const CopyAxis outer = enter(axes[1], tile / inner_tiles % outer_tiles * outer_step, outer_step);
          Index rest = tile / inner_tiles / outer_tiles;
          for (std::size_t i = 2; i < rank; rest /= axes[i++].size) enter(axes[i], rest % axes[i].size, 1);
          copy_tile(bytes, from, to, outer, inner);
        }
      });
}

void transpose(const float* source, Index source_stride, Index rows, Index columns, float* target,
               Index target_stride) {
  transpose_words(reinterpret_cast<const std::byte*>(source), reinterpret_cast<std::byte*>(target),
                  {columns, 4, target_stride * 4}, {rows, source_stride * 4, 4});
}

}  // namespace nnpa::kernels
