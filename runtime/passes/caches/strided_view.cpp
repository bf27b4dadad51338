#include "nnpa/runtime/passes/caches/strided_view.hpp"

namespace nnpa::passes {

StridedView::StridedView(const std::vector<Walk>& walks) {
  for (const Walk& walk : walks) {
    if (walk.extent == 1) continue;
    if (!walks_.empty() && walks_.back().stride == walk.stride * walk.extent) {
      walks_.back() = {walks_.back().extent * walk.extent, walk.stride};
    } else {
      walks_.push_back(walk);
    }
  }
}

std::optional<std::vector<std::vector<StridedView::Walk>>> StridedView::by_axis(const Shape& shape) const {
  std::vector<std::vector<Walk>> axes(shape.size());
  std::vector<Walk> left = walks_;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    for (std::int64_t size = shape[axis]; size > 1;) {
      Walk& inner = left.back();
      const std::int64_t taken = std::min(size, inner.extent);
      if (size % taken != 0 || inner.extent % taken != 0) return std::nullopt;
      axes[axis].insert(axes[axis].begin(), {taken, inner.stride});
      size /= taken;
      inner = {inner.extent / taken, inner.stride * taken};
      if (inner.extent == 1) left.pop_back();
    }
  }
  return axes;
}

std::optional<StridedView> StridedView::transposed(const Shape& shape, const Ints& permutation) const {
  const auto axes = by_axis(shape);
  if (!axes) return std::nullopt;
  std::vector<Walk> walks;
  for (const std::int64_t axis : permutation)
    walks.insert(walks.end(), (*axes)[axis].begin(), (*axes)[axis].end());
  return StridedView(walks);
}

std::optional<StridedView> StridedView::broadcast(Shape shape, const Shape& larger) const {
  shape.insert(shape.begin(), larger.size() - shape.size(), 1);
  const auto axes = by_axis(shape);
  if (!axes) return std::nullopt;
  std::vector<Walk> walks;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != larger[axis] && shape[axis] != 1) return std::nullopt;
    walks.push_back({larger[axis] / shape[axis], 0});
    walks.insert(walks.end(), (*axes)[axis].begin(), (*axes)[axis].end());
  }
  return StridedView(walks);
}

}  // namespace nnpa::passes
