// Cuts a product into tasks that fit the cache and share out evenly among the threads.
#include "nnpa/sim/kernels/product.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "nnpa/sim/kernels/microkernel.hpp"
#include "nnpa/sim/kernels/sparse_rows.hpp"

namespace nnpa::kernels {
namespace {

// A task fetches each operand once, so larger ones fetch less; these keep the left block and a strip in a
// 512 KiB cache, and take 256 rows at once.
constexpr Index kTaskRows = 43 * kTileRows;
constexpr Index kTaskStrips = 8;
/// Multiply-adds that are worth waking a thread for.
constexpr double kWorkPerThread = 1 << 18;

template <typename Word, typename Sum>
struct alignas(64) ProductBuffers {
  Word left[kTaskRows * kLeftStride];
  Word right[kBlockDepth * kStripColumns];
  Sum sums[kTaskStrips][kTaskRows * kStripColumns];
  NonzeroMasks nonzeros[kTaskRows];
};

/// Ends the strip before columns that are all zero, whose sums stay as they are.
template <typename Word, typename Sum>
void leave_out_columns(Strip<Word, Sum>& strip, Index from) {
  for (Index row = 0; !strip.resume && row < strip.rows; ++row)
    std::fill(strip.sums + row * kStripColumns + from, strip.sums + (row + 1) * kStripColumns, Sum{});
  strip.columns = from;
}

/// Part `index` of [0, size) cut into `parts` nearly equal parts, on multiples of `unit`.
Range even_part(Index size, Index unit, Index parts, Index index) {
  const Index units = divide_up(size, unit);
  const Index begin = units * index / parts * unit;
  return {begin, std::min(size, units * (index + 1) / parts * unit) - begin};
}

template <typename Word, typename Sum>
void run_product_task(const Product<Word, Sum>& product, Index batch, Range rows, Range columns) {
  thread_local const auto buffers = std::make_unique<ProductBuffers<Word, Sum>>();
  const auto strip_at = [&](Index begin) {
    return Range{begin, std::min(kStripColumns, columns.end() - begin)};
  };
  const auto depth_at = [&](Index begin) {
    const Index limit = begin + kBlockDepth;
    return Range{begin, (limit < product.k ? product.depth_boundary(limit) : product.k) - begin};
  };

  Patch patch{batch, rows, strip_at(columns.begin), depth_at(0)};
  Rows<Word> left;
  std::optional<bool> is_sparse;
  for (bool done = false; !done;) {
    const bool first_depth = patch.depth.begin == 0;
    const bool last_depth = patch.depth.end() == product.k;
    const bool last_strip = patch.columns.end() == columns.end();
    Patch next = patch;
    next.columns = strip_at(last_strip ? columns.begin : patch.columns.end());
    if (last_strip) next.depth = depth_at(patch.depth.end());
    done = last_strip && last_depth;

    const Index place = (patch.columns.begin - columns.begin) / kStripColumns;
    Sum* sums = buffers->sums[first_depth && last_depth ? 0 : place];
    if (place == 0) {
      left = product.left(patch, buffers->left);
      is_sparse.reset();
    }
    Strip<Word, Sum> strip{.rows = rows.size,
                           .columns = patch.columns.size,
                           .depth = patch.depth.size,
                           .left = left,
                           .sums = sums,
                           .resume = !first_depth || product.resume(patch, sums),
                           .prefetch = done ? Bytes{} : product.prefetch(next)};
    if (!product.add_unfetched(patch, strip)) {
      const Panels<Word> right = product.right(patch, buffers->right);
      strip.panels = right.data;
      if (left.known_finite && right.zeros_from < strip.columns) leave_out_columns(strip, right.zeros_from);
      if constexpr (std::is_same_v<Word, float>) {
        if (right.known_finite && suits_sparse_rows(strip)) {
          if (!is_sparse) is_sparse = mark_nonzeros(strip, buffers->nonzeros);
          if (*is_sparse) strip.nonzeros = buffers->nonzeros;
        }
      }
      product.add(patch, strip);
    }
    if (last_depth) product.finish(patch, sums);
    patch = next;
  }
}

template <typename Word, typename Sum>
void run_product(const Product<Word, Sum>& product) {
  const Index m = product.m;
  const Index n = product.n;
  if (product.batches == 0 || m == 0 || n == 0) return;
  // Fetching the right operand costs about as much as multiplying a tile of rows by it.
  const double work = static_cast<double>(product.batches) * static_cast<double>(m + kTileRows) *
                      static_cast<double>(n) * static_cast<double>(product.k);
  const auto useful_threads = static_cast<Index>(std::min(work / kWorkPerThread, 1e6));
  const Index threads = useful_threads < 2 ? 1 : std::min<Index>(useful_threads, thread_count());

  Index row_parts = divide_up(m, kTaskRows);
  Index column_parts = divide_up(n, kTaskStrips * kStripColumns);
  const auto tasks = [&] { return product.batches * row_parts * column_parts; };
  while (tasks() % threads != 0 && tasks() < 8 * threads) {
    const bool rows_divide = row_parts < divide_up(m, kTileRows);
    const bool columns_divide = column_parts < divide_up(n, kStripColumns);
    if (columns_divide && (!rows_divide || n / column_parts >= m / row_parts)) {
      ++column_parts;
    } else if (rows_divide) {
      ++row_parts;
    } else {
      break;
    }
  }

  parallel_for(tasks(), threads == 1 ? tasks() : 1, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      run_product_task(product, task / row_parts / column_parts,
                       even_part(m, kTileRows, row_parts, task / column_parts % row_parts),
                       even_part(n, kStripColumns, column_parts, task % column_parts));
    }
  });
}

}  // namespace

void multiply(const FloatProduct& product) { run_product(product); }
void multiply(const IntegerProduct<Pair>& product) { run_product(product); }
void multiply(const IntegerProduct<Quad>& product) { run_product(product); }

}  // namespace nnpa::kernels
