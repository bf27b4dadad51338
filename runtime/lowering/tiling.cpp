#include "nnpa/runtime/lowering/tiling.hpp"

#include <algorithm>
#include <limits>

#include "nnpa/runtime/graph/hash.hpp"

namespace nnpa::lowering {
namespace {

constexpr auto kLanes = static_cast<std::int64_t>(isa::kStickCells);

Run make_run(std::int64_t extent, std::int64_t stride) { return {extent, extent == 1 ? 0 : stride}; }

// Drops runs of one, and joins neighbours that continue each other.
std::vector<Run> merged(const std::vector<Run>& runs) {
  std::vector<Run> result;
  for (const Run& run : runs) {
    if (run.extent == 1) continue;
    if (!result.empty() && result.back().stride == run.stride * run.extent) {
      result.back() = {result.back().extent * run.extent, run.stride};
    } else {
      result.push_back(run);
    }
  }
  return result;
}

// Cuts a run where the array's axes meet, and gives each piece its axis's new stride.
std::optional<std::vector<Run>> restride_run(Run run, const Shape& shape, const Shape& strides) {
  const Shape dense = dense_strides(shape);
  const std::int64_t run_end = run.stride * run.extent;
  std::vector<Run> pieces;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t axis_end = dense[axis] * shape[axis];
    const std::int64_t low = std::max(run.stride, dense[axis]);
    const std::int64_t high = std::min(run_end, axis_end);
    if (low >= high) continue;
    if (low % dense[axis] != 0 || low % run.stride != 0 || high % low != 0 || run_end % high != 0 ||
        axis_end % high != 0) {
      return std::nullopt;
    }
    pieces.push_back({high / low, low / dense[axis] * strides[axis]});
  }
  return merged(pieces);
}

// Lists the runs in the order in which they vary in the tiled buffer, so that equal layouts give equal lists.
// The index of a stick within E1 lies between E4 and E3 there. If E1 is a whole number of sticks, that index
// is a run of its own, which can merge with its neighbours.
std::vector<Run> address_order(const Tiling& tiling) {
  std::vector<Run> runs = tiling.stack;
  Run lanes = tiling.e1;
  Run inner_e3;
  if (lanes.extent % kLanes == 0) {
    runs.push_back({lanes.extent / kLanes, lanes.stride * kLanes});
    lanes.extent = kLanes;
  }
  if (lanes.extent <= kLanes) {
    runs.push_back(tiling.e3);
  } else {
    inner_e3 = tiling.e3;
  }
  runs = merged(runs);
  for (const Run& run : {inner_e3, tiling.e2, lanes}) runs.push_back(make_run(run.extent, run.stride));
  return runs;
}

// A size that no descriptor holds becomes the largest, for which Lowering refuses the form.
std::uint32_t as_dimension(std::int64_t extent) {
  return static_cast<std::uint32_t>(
      std::min<std::int64_t>(extent, std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace

isa::Dims Tiling::dims() const {
  std::int64_t e4 = 1;
  for (const Run& run : stack) e4 *= run.extent;
  return {as_dimension(e4), as_dimension(e3.extent), as_dimension(e2.extent), as_dimension(e1.extent)};
}

std::uint64_t Tiling::identity() const {
  Hash hash;
  hash.add(stack.data(), stack.size() * sizeof(Run));
  for (const Run& run : {e3, e2, e1}) hash.add(&run, sizeof run);
  return hash.value();
}

Tiling tile_axes(const Shape& shape, int e3, int e2, int e1) {
  const Shape strides = dense_strides(shape);
  const auto along = [&](int axis) { return axis < 0 ? Run{} : make_run(shape[axis], strides[axis]); };
  std::vector<Run> stack;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (axis != e3 && axis != e2 && axis != e1) stack.push_back(along(axis));
  }
  return {merged(stack), along(e3), along(e2), along(e1)};
}

Tiling tile_matrices(const Shape& shape) {
  const auto rank = static_cast<int>(shape.size());
  return tile_axes(shape, kNoAxis, rank - 2, rank - 1);
}

Tiling tile_image(const Shape& shape) {
  return shape.size() == 4 ? tile_axes(shape, 2, 3, 1) : tile_axes(shape, kNoAxis, 2, 1);
}

Tiling tile_rows(const Shape& shape, RowLimit limit) {
  // Matrices stay apart if they can: attention then takes its heads without a copy.
  const Tiling matrices = tile_matrices(shape);
  if (matrices.e2.extent >= kRowsWorthAPage) return cut_rows(matrices, limit);
  const std::int64_t length = matrices.e1.extent;
  return cut_rows(tile_matrices({element_count(shape) / length, length}), limit);
}

Tiling cut_rows(Tiling tiling, RowLimit limit) {
  constexpr std::int64_t kRowsPerRepeat = 64;
  const Run rows = tiling.e2;
  if (rows.extent <= limit.most) return tiling;
  // Entries start `step` rows apart, and each is longer than that by the remainder.
  std::int64_t step = rows.extent / ((rows.extent + limit.cut_to - 1) / limit.cut_to);
  while (rows.extent % step > std::min(limit.cut_to - step, step / kRowsPerRepeat)) --step;
  tiling.stack.push_back({rows.extent / step, step * rows.stride});
  tiling.stack = merged(tiling.stack);
  tiling.e2 = make_run(step + rows.extent % step, rows.stride);
  return tiling;
}

bool overlaps(const Tiling& tiling, Run run) {
  const Run rows = tiling.e2;
  return run.extent > 1 && run.stride > 0 && run.stride < rows.extent * rows.stride &&
         run.stride % rows.stride == 0;
}

bool holds_rows(const Tiling& tiling, const Shape& shape) {
  return !shape.empty() && tiling.e3.extent == 1 && tiling.e1 == make_run(shape.back(), 1);
}

Tiling with_row_length(Tiling tiling, std::int64_t length) {
  const auto rescale = [&](Run& run) { run.stride = run.stride / tiling.e1.extent * length; };
  std::ranges::for_each(tiling.stack, rescale);
  rescale(tiling.e3);
  rescale(tiling.e2);
  tiling.e1 = make_run(length, 1);
  return tiling;
}

std::optional<Tiling> restride(const Tiling& tiling, const Shape& shape, const Shape& strides) {
  Tiling result;
  bool has_rows = false;
  for (const Run& run : tiling.stack) {
    if (overlaps(tiling, run)) {
      // The entries and E2 are one run of rows that was cut, and that run must keep a single stride.
      const std::int64_t step = run.stride / tiling.e2.stride;
      const auto rows =
          restride_run({(run.extent - 1) * step + tiling.e2.extent, tiling.e2.stride}, shape, strides);
      if (!rows || rows->size() != 1) return std::nullopt;
      result.stack.push_back({run.extent, step * rows->front().stride});
      result.e2 = {tiling.e2.extent, rows->front().stride};
      has_rows = true;
      continue;
    }
    const auto pieces = restride_run(run, shape, strides);
    if (!pieces) return std::nullopt;
    result.stack.insert(result.stack.end(), pieces->begin(), pieces->end());
  }
  for (const auto dimension : {&Tiling::e3, &Tiling::e2, &Tiling::e1}) {
    if (has_rows && dimension == &Tiling::e2) continue;
    const auto pieces = restride_run(tiling.*dimension, shape, strides);
    if (!pieces) return std::nullopt;
    if (pieces->empty()) continue;
    // Whole sticks of E1 already lie where the innermost part of E4 would.
    if (pieces->size() > 1 && (dimension != &Tiling::e1 || pieces->back().extent % kLanes != 0))
      return std::nullopt;
    result.stack.insert(result.stack.end(), pieces->begin(), pieces->end() - 1);
    result.*dimension = pieces->back();
  }
  result.stack = merged(result.stack);
  return result;
}

bool same_cells(const Tiling& a, const Tiling& b) { return address_order(a) == address_order(b); }

}  // namespace nnpa::lowering
