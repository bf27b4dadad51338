// Strided copies, reduced to batches of two-dimensional ones.
#include "nnpa/sim/kernels/copy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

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

/// Alternates the lanes of two vectors, from lane kFirst of each.
template <std::size_t kFirst, typename Vector, std::size_t... kLane>
Vector interleave(Vector a, Vector b, std::index_sequence<kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * sizeof...(kLane))...);
}

/// For a tile that is dense along `outer` in the source and along `inner` in the target. It moves squares of
/// 128-bit vectors, which every baseline instruction set can shuffle; the last ones overlap their neighbours.
template <typename T>
void transpose_elements(const std::byte* source, std::byte* target, CopyAxis outer, CopyAxis inner) {
  using Vector [[gnu::vector_size(16)]] = T;
  constexpr Index kSide = 16 / sizeof(T);
  if (outer.size < kSide || inner.size < kSide) return copy_elements<sizeof(T)>(source, target, outer, inner);
  for (Index next_j = 0; next_j < inner.size; next_j += kSide) {
    const Index j = std::min(next_j, inner.size - kSide);
    for (Index next_i = 0; next_i < outer.size; next_i += kSide) {
      const Index i = std::min(next_i, outer.size - kSide);
      Vector rows[2][kSide];
#pragma GCC unroll 16
      for (Index row = 0; row < kSide; ++row) {
        std::memcpy(&rows[0][row], source + (j + row) * inner.source + i * sizeof(T), sizeof(Vector));
      }
      constexpr int kRounds = std::countr_zero(std::size_t{kSide});
#pragma GCC unroll 4
      for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 8
        for (Index row = 0; row < kSide / 2; ++row) {
          const Vector a = rows[round % 2][row], b = rows[round % 2][row + kSide / 2];
          rows[1 - round % 2][2 * row] = interleave<0>(a, b, std::make_index_sequence<kSide>());
          rows[1 - round % 2][2 * row + 1] = interleave<kSide / 2>(a, b, std::make_index_sequence<kSide>());
        }
      }
#pragma GCC unroll 16
      for (Index row = 0; row < kSide; ++row) {
        std::memcpy(target + (i + row) * outer.target + j * sizeof(T), &rows[kRounds % 2][row],
                    sizeof(Vector));
      }
    }
  }
}

template <typename T>
void repeat(const std::byte* element, std::byte* target, Index count) {
  T copies[64 / sizeof(T)];
  for (T& copy : copies) std::memcpy(&copy, element, sizeof copy);
  Index i = 0;
  for (; i + std::ssize(copies) <= count; i += std::ssize(copies))
    std::memcpy(target + i * sizeof(T), copies, sizeof copies);
  for (; i < count; ++i) std::memcpy(target + i * sizeof(T), copies, sizeof(T));
}

template <typename T>
void copy_tile(const std::byte* source, std::byte* target, CopyAxis outer, CopyAxis inner) {
  constexpr Index kBytes = sizeof(T);
  if (inner.source == kBytes && inner.target == kBytes) {
    for (Index i = 0; i < outer.size; ++i) {
      std::memcpy(target + i * outer.target, source + i * outer.source, inner.size * kBytes);
    }
  } else if (inner.source == 0 && inner.target == kBytes) {
    for (Index i = 0; i < outer.size; ++i)
      repeat<T>(source + i * outer.source, target + i * outer.target, inner.size);
  } else if (outer.source == kBytes && inner.target == kBytes) {
    transpose_elements<T>(source, target, outer, inner);
  } else {
    copy_elements<kBytes>(source, target, outer, inner);
  }
}

auto tile_copier(std::size_t element_bytes) {
  switch (element_bytes) {
    case 1: return copy_tile<std::uint8_t>;
    case 2: return copy_tile<std::uint16_t>;
    case 4: return copy_tile<std::uint32_t>;
    case 8: return copy_tile<std::uint64_t>;
    default: throw std::invalid_argument("strided_copy: an element must have 1, 2, 4 or 8 bytes");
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
  const auto copy = tile_copier(element_bytes);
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
          copy(from, to, outer, inner);
        }
      });
}

void transpose(const float* source, Index source_stride, Index rows, Index columns, float* target,
               Index target_stride) {
  transpose_elements<std::uint32_t>(reinterpret_cast<const std::byte*>(source),
                                    reinterpret_cast<std::byte*>(target), {columns, 4, target_stride * 4},
                                    {rows, source_stride * 4, 4});
}

}  // namespace nnpa::kernels
