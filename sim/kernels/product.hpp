// The blocked matrix product behind every matmul and convolution. A caller says how to fetch blocks of the
// operands and what to do with the sums; blocking, threads and registers are handled here.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::kernels {

/// The right operand is read in panels: for each k, this many consecutive columns.
inline constexpr Index kPanelColumns = 16;
/// Columns fetched and finished at a time, and the row stride of the sums.
inline constexpr Index kStripColumns = 64;
/// The most words of k fetched at a time.
inline constexpr Index kBlockDepth = 256;
/// Row stride of the left operand's buffer. The slack takes whole-vector stores and spreads the cache sets.
inline constexpr Index kLeftStride = kBlockDepth + 16;

constexpr Index divide_up(Index n, Index d) { return (n + d - 1) / d; }

struct Range {
  Index begin = 0, size = 0;

  constexpr Index end() const { return begin + size; }
};

/// The word of an integer product: the operand's values at two consecutive k.
struct Pair {
  std::int16_t even, odd;
};

/// The word of a product on the processor's 8-bit dot product: the values at four consecutive k.
struct Quad {
  std::int8_t values[4];
};

/// Whether this processor can multiply Quads.
bool has_dot_product();

/// x86's dot product takes one operand unsigned, so there the left one is fetched with this bit flipped.
#ifdef __x86_64__
inline constexpr std::uint8_t kLeftQuadFlip = 0x80;
#else
inline constexpr std::uint8_t kLeftQuadFlip = 0;
#endif

/// A part of the product. `columns` is at most a strip, and starts on one.
struct Patch {
  Index batch = 0;
  Range rows, columns, depth;
};

// A product with zero changes no sum, unless the other factor is infinite or NaN. So once one operand's block
// is known to be finite, the zeros of the other can be left out.

template <typename Word>
struct Rows {
  const Word* data = nullptr;
  Index stride = 0;
  bool known_finite = false;
};

template <typename Word>
struct Panels {
  const Word* data = nullptr;
  bool known_finite = false;
  /// The columns from this one on are known to be zero.
  Index zeros_from = kStripColumns;
};

/// For each row of a left operand's block, a bit for each k whose value is not zero.
inline constexpr Index kMaskDepth = 64;
using NonzeroMasks = std::uint64_t[kBlockDepth / kMaskDepth];

struct Bytes {
  const void* data = nullptr;
  Index size = 0;
};

/// A patch's operands, as fetched, and its sums.
template <typename Word, typename Sum>
struct Strip {
  Index rows = 0, columns = 0, depth = 0;
  Rows<Word> left;
  const Word* panels = nullptr;
  /// Aligned to 64 bytes, with rows kStripColumns apart. Columns up to the end of a panel may be written.
  Sum* sums = nullptr;
  /// Whether to continue from the sums rather than from zero.
  bool resume = false;
  Bytes prefetch;
  /// If set, the left operand's zeros may be left out.
  const NonzeroMasks* nonzeros = nullptr;
};

void multiply_strip(const Strip<float, float>& strip);
void multiply_strip(const Strip<Pair, std::int32_t>& strip);
void multiply_strip(const Strip<Quad, std::int32_t>& strip);

/// The functions may be called from several threads at once, for different patches.
template <typename Word, typename Sum>
class Product {
 public:
  /// `k` counts words.
  Index batches = 1, m = 0, n = 0, k = 0;

  /// The patch's rows of the left operand: in place, or written to `buffer` at kLeftStride.
  virtual Rows<Word> left(const Patch& patch, Word* buffer) const = 0;
  /// The patch's panels of the right operand, each depth.size * kPanelColumns words: in place, or written to
  /// `buffer`. The last panel's spare columns may hold anything.
  virtual Panels<Word> right(const Patch& patch, Word* buffer) const = 0;
  /// Takes the patch's complete sums, and may overwrite them.
  virtual void finish(const Patch& patch, Sum* sums) const = 0;

  /// Fills in sums to continue from and returns true, or leaves them to start at zero.
  virtual bool resume(const Patch& /*patch*/, Sum* /*sums*/) const { return false; }
  /// Adds the patch's products to its sums.
  virtual void add(const Patch& /*patch*/, const Strip<Word, Sum>& strip) const { multiply_strip(strip); }
  /// May do the work of `right` and `add` in one pass, and then returns true. The strip has no panels.
  virtual bool add_unfetched(const Patch& /*patch*/, const Strip<Word, Sum>& /*strip*/) const {
    return false;
  }
  /// Where a block of depth that could reach `limit` should end instead.
  virtual Index depth_boundary(Index limit) const { return limit; }
  /// Memory that fetching the patch will read, to be brought into the cache during the patch before it.
  virtual Bytes prefetch(const Patch& /*patch*/) const { return {}; }

 protected:
  ~Product() = default;
};

using FloatProduct = Product<float, float>;
template <typename Word>
using IntegerProduct = Product<Word, std::int32_t>;

/// Each sum adds its products in ascending k. Multiply and add are fused where the processor can, which
/// changes nothing if the products are exact.
void multiply(const FloatProduct& product);
void multiply(const IntegerProduct<Pair>& product);
void multiply(const IntegerProduct<Quad>& product);

}  // namespace nnpa::kernels
