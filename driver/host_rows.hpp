// Presents a block of a host array as contiguous rows, whatever its strides.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "nnpa/driver/blocks.hpp"

namespace nnpa::driver {

/// A 128-bit register. Interleaving these is in every baseline instruction set, so it needs no dispatch.
template <typename T>
struct Register {
  static constexpr std::size_t kLanes = 16 / sizeof(T);
  using Vector [[gnu::vector_size(16)]] = T;

  static Register load(const T* from) {
    Register result;
    std::memcpy(&result.lanes, from, sizeof result.lanes);
    return result;
  }
  void store(T* to) const { std::memcpy(to, &lanes, sizeof lanes); }

  /// Alternates the lanes of the lower (0) or upper (1) halves of this and `other`.
  template <std::size_t Half>
  Register zip(Register other) const {
    return shuffle<Half * kLanes / 2>(other, std::make_index_sequence<kLanes>{});
  }
  template <std::size_t First, std::size_t... Lane>
  Register shuffle(Register other, std::index_sequence<Lane...> /*lanes*/) const {
    return {__builtin_shufflevector(lanes, other.lanes, (First + Lane / 2 + Lane % 2 * kLanes)...)};
  }

  Vector lanes;
};

/// Transposes a square of one register a side, by repeated perfect shuffles.
template <typename T>
inline void transpose_square(const T* from, std::int64_t from_stride, T* to, std::int64_t to_stride) {
  constexpr std::int64_t kSide = Register<T>::kLanes;
  std::array<Register<T>, kSide> rows;
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < kSide; ++i) rows[i] = Register<T>::load(from + i * from_stride);
#pragma GCC unroll 4
  for (std::int64_t done = 1; done < kSide; done *= 2) {
    const auto before = rows;
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < kSide / 2; ++i) {
      rows[2 * i] = before[i].template zip<0>(before[i + kSide / 2]);
      rows[2 * i + 1] = before[i].template zip<1>(before[i + kSide / 2]);
    }
  }
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < kSide; ++i) rows[i].store(to + i * to_stride);
}

/// Rows that are contiguous in the host array are used in place; others go through a buffer. A const `T`
/// makes a source, whose buffer is filled at once. A target's is written out by flush().
template <typename T, std::size_t MaxLanes = isa::kStickCells>
class HostRows {
 public:
  HostRows(T* array, const Block& block) : array_(array), block_(block) {
    for (std::size_t row = 0; row < block.rows; ++row) {
      rows_[row] = in_place() ? array + block.host[row] : &buffer_[row * MaxLanes];
    }
    if constexpr (kIsSource) {
      if (block.lane_stride == 0) {
        broadcast();
      } else if (!in_place()) {
        transfer();
      }
    }
  }

  T* const* data() const { return rows_.data(); }
  T* operator[](std::size_t row) const { return rows_[row]; }

  void flush() {
    if (!in_place()) transfer();
  }

 private:
  using Element = std::remove_const_t<T>;
  static constexpr bool kIsSource = std::is_const_v<T>;
  static constexpr std::int64_t kSide = Register<Element>::kLanes;

  bool in_place() const { return block_.lane_stride == 1; }

  void broadcast() {
    for (std::size_t row = 0; row < block_.rows; ++row) {
      std::fill_n(&buffer_[row * MaxLanes], MaxLanes, Element{array_[block_.host[row]]});
    }
  }

  /// Rows that neighbour in the host array, as in NCHW or a transposed matrix, move as whole squares.
  void transfer() {
    for (std::size_t row = 0; row < block_.rows;) {
      std::size_t end = row + 1;
      while (end < block_.rows && block_.host[end] == block_.host[end - 1] + 1) ++end;
      transfer_run(array_ + block_.host[row], &buffer_[row * MaxLanes], end - row);
      row = end;
    }
  }

  void transfer_run(T* host, Element* buffer, std::int64_t rows) {
    constexpr std::int64_t kPitch = MaxLanes;
    const std::int64_t stride = block_.lane_stride;
    const std::int64_t lanes = block_.lanes;
    if (rows < kSide || lanes < kSide) {
      for (std::int64_t row = 0; row < rows; ++row) {
        for (std::int64_t lane = 0; lane < lanes; ++lane) {
          if constexpr (kIsSource) {
            buffer[row * kPitch + lane] = host[lane * stride + row];
          } else {
            host[lane * stride + row] = buffer[row * kPitch + lane];
          }
        }
      }
      return;
    }
    // The last square of each side overlaps the one before it.
    for (std::int64_t next_lane = 0; next_lane < lanes; next_lane += kSide) {
      const std::int64_t lane = std::min(next_lane, lanes - kSide);
      // There are too many streams for the processor to see that the next block continues each of them.
      for (std::int64_t i = lane; i < lane + kSide; ++i) {
        for (std::int64_t ahead = rows; ahead < 2 * rows; ahead += 64 / sizeof(T))
          __builtin_prefetch(host + i * stride + ahead, kIsSource ? 0 : 1, 2);
      }
      for (std::int64_t next_row = 0; next_row < rows; next_row += kSide) {
        const std::int64_t row = std::min(next_row, rows - kSide);
        if constexpr (kIsSource) {
          transpose_square<Element>(host + lane * stride + row, stride, buffer + row * kPitch + lane, kPitch);
        } else {
          transpose_square<Element>(buffer + row * kPitch + lane, kPitch, host + lane * stride + row, stride);
        }
      }
    }
  }

  T* array_;
  const Block& block_;
  std::array<T*, kBlockRows> rows_;
  alignas(64) std::array<Element, kBlockRows * MaxLanes> buffer_;
};

}  // namespace nnpa::driver
