// Host matmul and convolution against plain loops in double precision and in 64-bit integers.
#include <algorithm>
#include <cmath>

#include "nnpa/sim/kernels/convolution.hpp"
#include "nnpa/sim/kernels/gemm.hpp"
#include "sim/kernels/support.hpp"

namespace nnpa::kernels {
namespace {

/// A sum of products, with a bound on what fp32 arithmetic may lose of it.
struct Expected {
  double value = 0, magnitude = 0;

  void add(double term) {
    value += term;
    magnitude += std::abs(term);
  }
};

void expect_close(const std::vector<float>& got, const std::vector<Expected>& want, Clamp limits) {
  for (std::size_t i = 0; i < want.size(); ++i) {
    const double value = std::clamp<double>(want[i].value, limits.low, limits.high);
    if (!(std::abs(got[i] - value) <= 1e-6 * want[i].magnitude))
      FAIL() << "at " << i << ": " << got[i] << " for " << value;
  }
}

template <typename T>
Matrix<const T> random_layout(Random& random, const std::vector<T>& data, Index rows, Index columns) {
  const Index batch_stride = random.chance(4) ? 0 : rows * columns;
  return random.chance() ? Matrix<const T>{data.data(), columns, 1, batch_stride}
                         : Matrix<const T>{data.data(), 1, rows, batch_stride};
}

template <typename T>
T at(Matrix<const T> matrix, Index batch, Index row, Index column) {
  return matrix.data[batch * matrix.batch_stride + row * matrix.row_stride + column * matrix.column_stride];
}

std::vector<float> rectified(std::vector<float> values) {
  for (float& value : values) value = std::max(value, 0.0F);
  return values;
}

/// One size at a time is long enough to cross the blocking.
template <typename Problem>
Problem random_sizes(Random& random, int seed) {
  return {.m = random.between(1, seed % 4 == 0 ? 500 : 14),
          .n = random.between(1, seed % 4 == 1 ? 1200 : 80),
          .k = random.between(0, seed % 4 == 2 ? 1200 : 20),
          .batches = random.between(1, 2)};
}

TEST(Gemm, MatchesPlainLoops) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    auto p = random_sizes<Gemm>(random, seed);
    const auto a = random.reals(p.batches * p.m * p.k);
    const auto b = random.reals(p.batches * p.k * p.n);
    const auto bias = random.reals(p.m * p.n);
    p.a = random_layout(random, a, p.m, p.k);
    p.b = random_layout(random, b, p.k, p.n);
    p.bias = random.one_of<Matrix<const float>>({{}, {bias.data()}, {bias.data(), 1, 0}, {bias.data(), p.n}});
    if (random.chance()) p.alpha = 0.5F, p.beta = -2;
    if (random.chance(3)) p.clamp = {0, 1};
    const PackedMatrix packed(p.b, p.k, p.n);
    if (random.chance()) p.packed_b = &packed, p.b.batch_stride = 0;

    std::vector<Expected> want(p.batches * p.m * p.n);
    for (Index i = 0; i < std::ssize(want); ++i) {
      const Index batch = i / p.n / p.m, row = i / p.n % p.m, column = i % p.n;
      for (Index k = 0; k < p.k; ++k)
        want[i].add(double{p.alpha} * at(p.a, batch, row, k) * at(p.b, batch, k, column));
      if (p.bias.data != nullptr) want[i].add(p.beta * at(p.bias, batch, row, column));
    }
    in_every_setting([&] {
      std::vector<float> c(want.size(), NAN);
      p.c = {c.data(), p.n, 1, p.m * p.n};
      gemm(p);
      expect_close(c, want, p.clamp);
    });
  }
}

TEST(Gemm, AccumulatesIntoItsBiasAndKeepsNan) {
  const std::vector<float> a{1, 2, NAN, 4}, b{5, 6, 7, 8};
  std::vector<float> c{100, 200, 300, 400};
  gemm(Gemm{.m = 2,
            .n = 2,
            .k = 2,
            .a = {a.data(), 2},
            .b = {b.data(), 2},
            .c = {c.data(), 2},
            .bias = {c.data(), 2},
            .clamp = {0, 200}});
  EXPECT_EQ(c[0], 119);
  EXPECT_EQ(c[1], 200);
  EXPECT_TRUE(std::isnan(c[2]) && std::isnan(c[3]));
}

// Only packed weights are known to be finite, so only they have the zeros left out.
TEST(Gemm, LeavingOutZerosChangesNoBitAndHidesNoInfinity) {
  for (int seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Gemm p{.m = random.between(1, 20), .n = random.between(49, 200), .k = random.between(1, 600)};
    const auto a = rectified(random.reals(p.m * p.k, -3, 1));
    auto b = random.reals(p.k * p.n);
    if (seed % 2 == 1) b[random.between(0, p.k - 1) * p.n] = INFINITY;
    p.a = {a.data(), p.k};
    p.b = {b.data(), p.n};
    const PackedMatrix packed(p.b, p.k, p.n);
    in_every_setting([&] {
      std::vector<float> dense(p.m * p.n), sparse(dense.size());
      for (auto* c : {&dense, &sparse}) {
        p.packed_b = c == &sparse ? &packed : nullptr;
        p.c = {c->data(), p.n};
        gemm(p);
      }
      EXPECT_TRUE(std::ranges::equal(sparse, dense, same_value));
      EXPECT_EQ(std::isfinite(sparse[0]), seed % 2 == 0);
    });
  }
}

TEST(IntegerGemm, IsExact) {
  for (int seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    auto p = random_sizes<IntegerGemm>(random, seed);
    const auto a = random.codes(p.batches * p.m * p.k);
    const auto b = random.codes(p.batches * p.k * p.n);
    const auto zeros = random.codes(p.m + p.n);
    using Zeros = Matrix<const std::int8_t>;
    p.a = {random_layout(random, a, p.m, p.k), random.chance(),
           random.one_of<Zeros>({{}, {zeros.data(), 0, 0}, {zeros.data(), 1, 0}})};
    p.b = {random_layout(random, b, p.k, p.n), random.chance(),
           random.one_of<Zeros>({{}, {zeros.data(), 0, 0}, {zeros.data()}})};
    const auto value = [](const IntegerOperand& operand, Index batch, Index row, Index column) {
      const auto read = [&](Zeros codes) -> Index {
        if (codes.data == nullptr) return 0;
        const std::int8_t code = at(codes, batch, row, column);
        return operand.is_unsigned ? Index{static_cast<std::uint8_t>(code)} : Index{code};
      };
      return read(operand.values) - read(operand.zero_points);
    };
    std::vector<std::int32_t> want(p.batches * p.m * p.n);
    for (Index i = 0; i < std::ssize(want); ++i) {
      const Index batch = i / p.n / p.m;
      for (Index k = 0; k < p.k; ++k)
        want[i] += value(p.a, batch, i / p.n % p.m, k) * value(p.b, batch, k, i % p.n);
    }
    in_every_setting([&] {
      std::vector<std::int32_t> c(want.size(), -1);
      p.c = {c.data(), p.n, 1, p.m * p.n};
      gemm(p);
      EXPECT_TRUE(c == want);
    });
  }
}

TEST(IntegerGemm, DoesNotSaturate) {
  const std::vector<std::int8_t> u8_255(512, -1), s8_127(512, 127);
  in_every_setting([&] {
    std::int32_t c = 0;
    gemm(IntegerGemm{
        .m = 1, .n = 1, .k = 512, .a = {{u8_255.data()}, true}, .b = {{s8_127.data(), 1}}, .c = {&c}});
    EXPECT_EQ(c, 512 * 255 * 127);
  });
}

ConvAxis random_axis(Random& random) {
  ConvAxis axis{.kernel = random.one_of<Index>({1, 1, 2, 3, 3, 5}),
                .stride = random.one_of<Index>({1, 1, 1, 2, 3, 5}),
                .dilation = random.one_of<Index>({1, 1, 2})};
  const Index reach = (axis.kernel - 1) * axis.dilation + 1;
  const bool same = random.chance();
  axis.pad_before = same ? reach / 2 : random.between(0, 2);
  const Index padding = same ? reach - 1 : axis.pad_before + random.between(0, 2);
  axis.input = std::max<Index>(1, reach - padding) + random.between(0, 12);
  axis.output = (axis.input + padding - reach) / axis.stride + 1;
  return axis;
}

std::vector<Expected> plain_convolution(const Convolution& p) {
  const ConvAxis &h = p.height, &w = p.width;
  const Index channels = p.channels / p.groups;
  std::vector<Expected> want(p.batch * p.out_channels * h.output * w.output);
  for (Index i = 0; i < std::ssize(want); ++i) {
    const Index plane = i / w.output / h.output, filter = plane % p.out_channels;
    const Index first = plane / p.out_channels * p.channels + filter / (p.out_channels / p.groups) * channels;
    for (Index tap = 0; tap < h.kernel * w.kernel; ++tap) {
      const Index y = i / w.output % h.output * h.stride + tap / w.kernel * h.dilation - h.pad_before;
      const Index x = i % w.output * w.stride + tap % w.kernel * w.dilation - w.pad_before;
      if (y < 0 || y >= h.input || x < 0 || x >= w.input) continue;
      for (Index c = 0; c < channels; ++c) {
        want[i].add(double{p.input[((first + c) * h.input + y) * w.input + x]} *
                    p.weights[(filter * channels + c) * h.kernel * w.kernel + tap]);
      }
    }
    if (p.bias != nullptr) want[i].add(p.bias[filter]);
  }
  return want;
}

TEST(HostConvolution, MatchesPlainLoops) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Convolution p{.batch = random.between(1, 2), .groups = random.between(1, 3)};
    p.channels = p.groups * random.one_of<Index>({1, 1, 3, 8, 70});
    p.out_channels =
        p.groups * (seed % 5 == 0 && p.channels < 100 ? 70 : random.one_of<Index>({1, 2, 7, 13}));
    p.height = random_axis(random);
    p.width = random_axis(random);
    const Index filter_size = p.channels / p.groups * p.height.kernel * p.width.kernel;
    auto input = random.reals(p.batch * p.channels * p.height.input * p.width.input);
    if (random.chance()) input = rectified(input);
    const auto weights = random.reals(p.out_channels * filter_size);
    const auto addends = random.reals(p.out_channels);
    p.input = input.data();
    p.weights = weights.data();
    if (random.chance()) p.bias = addends.data();
    if (random.chance(3)) p.clamp = {0, 1};
    const auto want = plain_convolution(p);
    const PackedFilters packed(p.weights, p.out_channels, filter_size, p.groups);
    in_every_setting([&] {
      std::vector<float> output(want.size(), NAN), from_packed(output);
      p.output = output.data();
      convolve(p);
      expect_close(output, want, p.clamp);

      Convolution constant = p;
      constant.weights = nullptr;
      constant.packed_weights = &packed;
      constant.output = from_packed.data();
      convolve(constant);
      EXPECT_TRUE(std::ranges::equal(from_packed, output, same_value));
    });
  }
}

}  // namespace
}  // namespace nnpa::kernels
