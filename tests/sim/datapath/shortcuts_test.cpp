// The products' short cuts, on operands made to take them, against plain sums in ascending k.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/datapath/cases.hpp"

namespace nnpa::datapath {
namespace {

/// A 16-bit tensor whose padding is zero, since NINF there would turn a short cut off.
class Cells {
 public:
  explicit Cells(isa::Dims dims, isa::Layout layout = {}) : view{.layout = layout, .dims = dims} {
    cells_.resize(view.bytes() / 2);
    view.data = reinterpret_cast<std::byte*>(cells_.data());
  }

  std::uint16_t& at(Position p) { return cells_[view.offset(p.e4, p.e3, p.e2, p.e1) / 2]; }
  float value(Position p) { return isa::from_dlfloat16(at(p)); }

  void fill(Random& random, int zero_percent) {
    for_each_position(view.dims, [&](Position p) {
      const bool is_zero = random.between(0, 99) < zero_percent;
      at(p) = isa::to_dlfloat16(is_zero ? random.one_of({0.0F, -0.0F}) : random.real(-2, 2));
    });
  }

  isa::TensorView view;

 private:
  std::vector<std::uint16_t> cells_;
};

/// `sum_at` gives a result before its rounding.
void expect_results(const isa::Instruction& instruction, Cells& output,
                    const std::function<float(Position)>& sum_at) {
  std::vector<std::uint16_t> want;
  bool violation = false;
  for_each_position(output.view.dims, [&](Position p) {
    const float sum = sum_at(p);
    violation |= std::isnan(sum);
    want.push_back(std::isnan(sum) ? isa::kNinf : isa::to_dlfloat16(sum));
  });
  kernels::in_every_setting([&] {
    std::memset(output.view.data, 0x55, output.view.bytes());
    EXPECT_EQ(execute(instruction, {}), violation);
    std::vector<std::uint16_t> got;
    for_each_position(output.view.dims, [&](Position p) { got.push_back(output.at(p)); });
    EXPECT_TRUE(got == want);
  });
}

struct Matmul {
  Matmul(Random& random, std::uint32_t m, std::uint32_t k, std::uint32_t n, int zero_percent)
      : a({1, 1, m, k}), b({1, 1, k, n}), c({1, 1, 1, n}), y({1, 1, m, n}) {
    a.fill(random, zero_percent);
    b.fill(random, 0);
    c.fill(random, 0);
  }

  void expect_plain_sums() {
    expect_results({isa::Function::matmul, {a.view, b.view, c.view}, {y.view}}, y, [&](Position p) {
      float sum = 0;
      for (Index k = 0; k < a.view.dims.e1; ++k) sum += a.value({0, 0, p.e2, k}) * b.value({0, 0, k, p.e1});
      return sum + c.value({.e1 = p.e1});
    });
  }

  Cells a, b, c, y;
};

TEST(Shortcuts, ZerosOfTheLeftOperandStillMeetANonNumber) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto k = static_cast<std::uint32_t>(random.one_of({1, 63, 64, 200, 256, 530}));
    Matmul test(random, random.between(2, 9), k, random.between(49, 140), random.one_of({50, 90, 100}));
    if (seed % 2 == 1) test.b.at({0, 0, random.between(0, k - 1), 3}) = isa::kNinf;
    if (seed % 3 == 2) test.a.at({0, 0, 1, k - 1}) = isa::kNinf;
    test.expect_plain_sums();
  }
}

TEST(Shortcuts, ZeroColumnsStillMeetANonNumber) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Matmul test(random, 7, 300, 128, 0);
    // The two blocks of k have zeros from different columns on.
    const Index zeros_from[] = {random.one_of({0, 8, 23, 63}), random.one_of({0, 8, 64})};
    for_each_position(test.b.view.dims, [&](Position p) {
      if (p.e1 % 64 >= zeros_from[p.e2 / 256]) test.b.at(p) = 0;
    });
    if (seed % 2 == 1) test.a.at({0, 0, 2, random.between(0, 299)}) = isa::kNinf;
    test.expect_plain_sums();
  }
}

TEST(Shortcuts, OneRowIsDecodedAsItIsMultiplied) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto k = static_cast<std::uint32_t>(random.one_of({1, 24, 256, 700}));
    Matmul test(random, 1, k, random.between(1, 300), 10);
    for (const std::uint16_t cell : {0x0000, 0x8000, 0x0001, 0x81FF, 0x6000})
      test.b.at({0, 0, random.between(0, k - 1), 0}) = cell;
    if (seed % 3 == 0) test.b.at({0, 0, k - 1, 0}) = isa::kNinf;
    test.expect_plain_sums();
  }
}

TEST(Shortcuts, ConvolutionsLeaveOutZerosOfTheImageAndOfADiagonalKernel) {
  for (int seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const bool is_diagonal = seed % 4 != 0;
    const auto size = [&](Index low, Index high) {
      return static_cast<std::uint32_t>(random.between(low, high));
    };
    const std::uint32_t channels = is_diagonal ? random.one_of({5U, 16U, 40U, 64U}) : 64;
    const std::uint32_t taps = is_diagonal ? random.one_of({1U, 3U, 5U, 11U}) : 3, stride = size(1, 3);
    const isa::Dims in{size(1, 2), size(1, is_diagonal ? 24 : 4), size(1, is_diagonal ? 40 : 6), channels};
    const auto outputs = [&](std::uint32_t input) { return (input + stride - 1) / stride; };
    Cells x(in), w({taps, taps, channels, channels}, isa::Layout::kernel), bias({1, 1, 1, channels});
    Cells y({in.e4, outputs(in.e3), outputs(in.e2), channels});
    x.fill(random, 60);
    bias.fill(random, 0);
    for_each_position(w.view.dims, [&](Position p) {
      if (!is_diagonal || p.e1 == p.e2) w.at(p) = isa::to_dlfloat16(random.real(-1, 1));
    });
    const auto pad = [&](Index input) {
      return std::max<Index>(0, Index{outputs(input) - 1} * stride + taps - input) / 2;
    };
    const isa::Instruction instruction{
        isa::Function::convolution,
        {x.view, w.view, bias.view},
        {y.view},
        {.padding = isa::Padding::same, .stride_h = stride, .stride_w = stride}};
    expect_results(instruction, y, [&](Position p) {
      float sum = 0;
      for (Index tap = 0; tap < taps * taps; ++tap) {
        const Index row = p.e3 * stride + tap / taps - pad(in.e3),
                    column = p.e2 * stride + tap % taps - pad(in.e2);
        if (row < 0 || row >= in.e3 || column < 0 || column >= in.e2) continue;
        for (Index c = is_diagonal ? p.e1 : 0; c < (is_diagonal ? p.e1 + 1 : channels); ++c)
          sum += x.value({p.e4, row, column, c}) * w.value({tap / taps, tap % taps, c, p.e1});
      }
      return sum + bias.value({.e1 = p.e1});
    });
  }
}

TEST(Shortcuts, DotProductsOfExtremeCodesAreExact) {
  for (const std::uint32_t k : {1, 2, 3, 4, 1023, 1024, 1025, 1026, 2051}) {
    SCOPED_TRACE(k);
    Random random(k);
    constexpr std::uint32_t kRows = 7, kColumns = 70;
    isa::TensorView a{.type = isa::DataType::int8, .dims = {1, 1, kRows, k}};
    isa::TensorView b{isa::Layout::weights, isa::DataType::int8, {1, 1, k, kColumns}};
    isa::TensorView y{.type = isa::DataType::int32, .dims = {1, 1, kRows, kColumns}};
    std::vector<std::int8_t> a_codes(a.bytes()), b_codes(b.bytes());
    for (auto* codes : {&a_codes, &b_codes})
      for (std::int8_t& code : *codes) code = static_cast<std::int8_t>(random.one_of({-128, -128, 127, -1}));
    std::vector<std::int32_t> sums(y.bytes() / 4), want(sums.size());
    for_each_position(y.dims, [&](Position p) {
      for (Index i = 0; i < k; ++i)
        want[y.offset(0, 0, p.e2, p.e1) / 4] +=
            a_codes[a.offset(0, 0, p.e2, i)] * b_codes[b.offset(0, 0, i, p.e1)];
    });
    a.data = reinterpret_cast<std::byte*>(a_codes.data());
    b.data = reinterpret_cast<std::byte*>(b_codes.data());
    y.data = reinterpret_cast<std::byte*>(sums.data());
    const Cells c({1, 1, 1, kColumns});
    kernels::in_every_setting([&] {
      std::ranges::fill(sums, 0);
      execute({isa::Function::matmul, {a, b, c.view}, {y}}, {.int32_matmul = true});
      EXPECT_TRUE(sums == want);
    });
  }
}

}  // namespace
}  // namespace nnpa::datapath
