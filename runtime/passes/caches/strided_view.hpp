// Follows a dense array through reshapes, transposes and broadcasts, to tell where each element came from.
#pragma once

#include <optional>
#include <vector>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::passes {

/// It has no shape of its own, so a reshape leaves it as it is.
class StridedView {
 public:
  /// An index that takes `extent` values, `stride` elements of the array apart. A stride of zero repeats.
  struct Walk {
    std::int64_t extent, stride;

    bool operator==(const Walk&) const = default;
  };

  /// The outermost walk comes first.
  explicit StridedView(const std::vector<Walk>& walks);

  // Each takes the view's present shape, and gives nothing if an axis of that cuts a walk unevenly.
  std::optional<StridedView> transposed(const Shape& shape, const Ints& permutation) const;
  /// Each axis is either kept, or goes from one to its size in `larger`, which may have more axes.
  std::optional<StridedView> broadcast(Shape shape, const Shape& larger) const;

  /// Whether both list the same elements in the same order.
  bool operator==(const StridedView&) const = default;

 private:
  std::optional<std::vector<std::vector<Walk>>> by_axis(const Shape& shape) const;

  /// None has an extent of one, or continues the next.
  std::vector<Walk> walks_;
};

}  // namespace nnpa::passes
