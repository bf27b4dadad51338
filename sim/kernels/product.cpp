// Cuts a product into tasks that fit the cache and share out evenly among the threads.
#include "nnpa/sim/kernels/product.hpp"

#include <algorithm>
#include <memory>

#include "nnpa/sim/kernels/microkernel.hpp"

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
};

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
  for (bool done = false; !done;) {
    const bool first_depth = patch.depth.begin == 0;
    const bool last_depth = patch.depth.end() == product.k;
    const bool last_strip = patch.columns.end() == columns.end();
    Patch next = patch;
    next.columns = strip_at(last_strip ? columns.begin : patch.columns.end());
    if (last_strip) next.depth = depth_at(patch.depth.end());
    done = last_strip && last_depth;

    const Index strip = (patch.columns.begin - columns.begin) / kStripColumns;
    Sum* sums = buffers->sums[first_depth && last_depth ? 0 : strip];
    if (strip == 0) left = product.left(patch, buffers->left);
    product.add(patch, {.rows = rows.size,
                        .columns = patch.columns.size,
                        .depth = patch.depth.size,
                        .left = left,
                        .panels = product.right(patch, buffers->right),
                        .sums = sums,
                        .resume = !first_depth || product.resume(patch, sums),
                        .prefetch = done ? Bytes{} : product.prefetch(next)});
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
void multiply(const IntegerProduct& product) { run_product(product); }

}  // namespace nnpa::kernels
