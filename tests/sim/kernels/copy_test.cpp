// Strided copies against element-by-element indexing.
#include "nnpa/sim/kernels/copy.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "sim/kernels/support.hpp"

namespace nnpa::kernels {
namespace {

/// An array laid out in a random order of axes, some of them reversed, spaced out or, if allowed, broadcast.
struct RandomView {
  std::vector<Index> strides;
  Index first = 0, size = 1;

  RandomView(Random& random, const std::vector<Index>& shape, bool may_broadcast) : strides(shape.size()) {
    std::vector<std::size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    for (std::size_t& axis : order) {
      if (random.chance(3)) std::swap(axis, order[random.bits() % order.size()]);
    }
    for (const std::size_t axis : order) {
      const auto step = random.one_of<Index>({1, 1, 1, 1, 1, 2, -1, may_broadcast ? 0 : 1});
      strides[axis] = step * size;
      if (step < 0) first += (shape[axis] - 1) * size;
      if (step != 0) size *= shape[axis] * std::abs(step);
    }
  }

  Index offset(const std::vector<Index>& shape, Index element) const {
    Index result = first;
    for (std::size_t axis = 0; axis < shape.size(); element /= shape[axis++])
      result += element % shape[axis] * strides[axis];
    return result;
  }
};

TEST(StridedCopy, MatchesIndexing) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    std::vector<Index> shape(seed % 6);
    const Index longest[] = {0, seed % 5 == 0 ? 40'000 : 50, 150, 24, 8, 5};
    for (Index& size : shape) size = random.between(1, longest[shape.size()]);
    const auto bytes = random.one_of<Index>({1, 2, 4, 4, 8});
    const RandomView from(random, shape, true), to(random, shape, false);
    const auto source = random.codes(from.size * bytes);
    std::vector<std::int8_t> want(to.size * bytes), got = want;
    const Index elements = std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
    for (Index i = 0; i < elements; ++i) {
      std::memcpy(&want[to.offset(shape, i) * bytes], &source[from.offset(shape, i) * bytes], bytes);
    }
    strided_copy(shape, bytes, &source[from.first * bytes], from.strides, &got[to.first * bytes], to.strides);
    ASSERT_TRUE(got == want) << "seed " << seed;
  }
}

TEST(StridedCopy, TouchesNothingOfAnEmptyArrayAndRefusesOddElements) {
  const Index shape[] = {3, 0}, strides[] = {1, 1};
  EXPECT_NO_THROW(strided_copy(shape, 4, nullptr, strides, nullptr, strides));
  EXPECT_THROW(strided_copy(shape, 3, nullptr, strides, nullptr, strides), std::invalid_argument);
}

}  // namespace
}  // namespace nnpa::kernels
