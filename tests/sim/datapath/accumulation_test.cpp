// Sums in 16 bits: the bits that docs/arithmetic.md prescribes, and the error to expect.
#include <algorithm>
#include <cmath>
#include <random>

#include "sim/datapath/cases.hpp"

namespace nnpa::datapath {
namespace {

using isa::Accumulation;

constexpr Accumulation kNarrowSums[] = {Accumulation::dlfloat16_chunked, Accumulation::dlfloat16};

float as_operand(double cell) { return std::isfinite(cell) ? static_cast<float>(cell) : NAN; }

/// The documented rule, one product at a time.
class NarrowSum {
 public:
  explicit NarrowSum(const isa::Extensions& extensions) : extensions_(extensions) {}

  /// Adds the products of one matrix row, or of one tap's channels.
  void add_run(Index count, const std::function<float(Index)>& product) {
    for (Index first = 0; first < count; first += 64) {
      const bool chunked = extensions_.accumulation == Accumulation::dlfloat16_chunked;
      float chunk = chunked ? 0 : total_;
      for (Index k = first; k < std::min(count, first + 64); ++k) chunk = stored(chunk + product(k));
      total_ = chunked ? stored(total_ + chunk) : chunk;
    }
  }

  float total() const { return total_; }

  float stored(float value) const {
    const isa::CellFormat format = extensions_.cell_format;
    return as_operand(isa::decode_cell(format, isa::encode_cell(format, value)));
  }

 private:
  isa::Extensions extensions_;
  float total_ = 0;
};

float narrow_matmul(const Case& test, Position at) {
  const isa::Parameters& p = test.instruction.parameters;
  const isa::Dims a = test.instruction.inputs[0].dims;
  const Index a_stack = at.e4 % a.e4, b_stack = at.e4 % test.instruction.inputs[1].dims.e4;
  NarrowSum sum(test.extensions);
  sum.add_run(p.transpose_a ? a.e2 : a.e1, [&](Index k) {
    const Position left = p.transpose_a ? Position{a_stack, 0, k, at.e2} : Position{a_stack, 0, at.e2, k};
    const Position right = p.transpose_b ? Position{b_stack, 0, at.e1, k} : Position{b_stack, 0, k, at.e1};
    return as_operand(test.input(0, left)) * as_operand(test.input(1, right));
  });
  const float d = sum.total(), c = as_operand(test.input(2, {b_stack, 0, 0, at.e1}));
  if (p.matmul_op == isa::MatmulOp::add || std::isnan(d + c)) return sum.stored(d + c);
  const bool outcomes[] = {d > c, d >= c, d == c, d != c, d <= c, d < c};
  return outcomes[static_cast<int>(p.matmul_op) - 1] ? 1 : 0;
}

float narrow_convolution(const Case& test, Position at) {
  const isa::Parameters& p = test.instruction.parameters;
  const isa::Dims in = test.instruction.inputs[0].dims, kernel = test.instruction.inputs[1].dims,
                  out = test.instruction.outputs[0].dims;
  const auto start = [&](Index position, Index outputs, Index stride, Index window, Index inputs) {
    const Index padding = std::max<Index>(0, (outputs - 1) * stride + window - inputs);
    return position * stride - (p.padding == isa::Padding::same ? padding / 2 : 0);
  };
  NarrowSum sum(test.extensions);
  for (Index kh = 0; kh < kernel.e4; ++kh) {
    for (Index kw = 0; kw < kernel.e3; ++kw) {
      const Index y = start(at.e3, out.e3, p.stride_h, kernel.e4, in.e3) + kh;
      const Index x = start(at.e2, out.e2, p.stride_w, kernel.e3, in.e2) + kw;
      const bool inside = y >= 0 && y < in.e3 && x >= 0 && x < in.e2;
      sum.add_run(in.e1, [&](Index c) {
        return (inside ? as_operand(test.input(0, {at.e4, y, x, c})) : 0) *
               as_operand(test.input(1, {kh, kw, c, at.e1}));
      });
    }
  }
  const float result = sum.total() + as_operand(test.input(2, {.e1 = at.e1}));
  if (p.conv_activation == isa::ConvActivation::none) return sum.stored(result);
  return sum.stored(std::clamp(result, 0.0F, p.clip == 0 ? INFINITY : as_operand(test.scalar(p.clip))));
}

bool sums_cell_products(const isa::Instruction& instruction) {
  using enum isa::Function;
  const isa::Function function = instruction.function;
  return (function == convolution || function == matmul || function == matmul_bcast23 ||
          function == matmul_bcast1) &&
         instruction.inputs[1].type == isa::DataType::float16;
}

void scale_operands(const Case& test, float factor) {
  for (const int input : {0, 1}) {
    const isa::TensorView& tensor = test.instruction.inputs[input];
    for_each_position(tensor.dims, [&](Position at) {
      test.write(tensor, at, static_cast<float>(test.read(tensor, at)) * factor);
    });
  }
}

void expect_the_rule(Case& test) {
  const isa::TensorView& output = test.instruction.outputs[0];
  const auto rule =
      test.instruction.function == isa::Function::convolution ? narrow_convolution : narrow_matmul;
  const bool violation = execute(test.instruction, test.extensions);
  int faults = 0;
  bool spoiled = false;
  for_each_position(output.dims, [&](Position at) {
    const float want = rule(test, at), got = as_operand(test.read(output, at));
    spoiled |= std::isnan(want);
    faults += got == want || (std::isnan(got) && std::isnan(want)) ? 0 : 1;
  });
  EXPECT_EQ(faults, 0);
  EXPECT_EQ(violation, spoiled);

  const auto bytes = test.output_bytes();
  kernels::in_every_setting([&] {
    test.clear_outputs();
    EXPECT_EQ(execute(test.instruction, test.extensions), violation);
    EXPECT_TRUE(test.output_bytes() == bytes);
  });
}

TEST(NarrowSums, FollowTheirRuleOnEveryInstructionSetAndThreadCount) {
  for (const isa::Function function : tensor_functions()) {
    for (int seed = 0; seed < 20 && function >= isa::Function::convolution; ++seed) {
      SCOPED_TRACE(testing::Message() << "function " << static_cast<int>(function) << ", seed " << seed);
      Case test(function, seed);
      if (!sums_cell_products(test.instruction)) continue;
      // Some sums reach the top of the format's range, and some the bottom, where a bias would hide them.
      const bool wide = test.extensions.cell_format == isa::CellFormat::dlfloat16;
      if (seed % 5 == 1) scale_operands(test, wide ? 0x1p15F : 0x1p6F);
      if (seed % 5 == 2) {
        scale_operands(test, wide ? 0x1p-15F : 0x1p-8F);
        const isa::TensorView& bias = test.instruction.inputs[2];
        for_each_position(bias.dims, [&](Position at) { test.write(bias, at, 0); });
      }
      if (seed % 3 == 0) test.spoil();
      for (const Accumulation accumulation : kNarrowSums) {
        test.extensions.accumulation = accumulation;
        expect_the_rule(test);
      }
    }
  }
}

TEST(NarrowSums, LeaveOtherFunctionsAlone) {
  for (const isa::Function function : tensor_functions()) {
    for (int seed = 0; seed < 6; ++seed) {
      Case test(function, seed);
      if (sums_cell_products(test.instruction)) continue;
      execute(test.instruction, test.extensions);
      const auto bytes = test.output_bytes();
      test.extensions.accumulation = kNarrowSums[seed % 2];
      execute(test.instruction, test.extensions);
      EXPECT_TRUE(test.output_bytes() == bytes) << static_cast<int>(function);
    }
  }
}

/// The 64 sums of a row times a matrix of 64 columns, whose rows are whole sticks.
std::vector<float> row_times_matrix(const std::vector<float>& row, const std::vector<float>& matrix,
                                    const isa::Extensions& extensions) {
  const auto k = static_cast<std::uint32_t>(row.size());
  const auto cell = [&](float value) { return isa::encode_cell(extensions.cell_format, value); };
  // Transposed, the row is a column: one stick for each k.
  std::vector<std::uint16_t> a(matrix.size()), b(matrix.size()), bias(64), result(64);
  for (std::size_t i = 0; i < k; ++i) a[64 * i] = cell(row[i]);
  std::ranges::transform(matrix, b.begin(), cell);
  const auto view = [](std::vector<std::uint16_t>& cells, isa::Dims dims) {
    return isa::TensorView{.dims = dims, .data = reinterpret_cast<std::byte*>(cells.data())};
  };
  execute({isa::Function::matmul,
           {view(a, {1, 1, k, 1}), view(b, {1, 1, k, 64}), view(bias, {1, 1, 1, 64})},
           {view(result, {1, 1, 1, 64})},
           {.transpose_a = true}},
          extensions);
  std::vector<float> sums(64);
  std::ranges::transform(result, sums.begin(),
                         [&](std::uint16_t sum) { return isa::decode_cell(extensions.cell_format, sum); });
  return sums;
}

float sum_of(const std::vector<float>& terms, const isa::Extensions& extensions) {
  return row_times_matrix(terms, std::vector<float>(64 * terms.size(), 1), extensions)[0];
}

TEST(NarrowSums, StallWhereATermIsUnderHalfAStep) {
  // DLFloat16 counts by ones to 1024. Its ties go up, so it goes on by twos, and stalls at 2048.
  const std::vector<float> ones(3072, 1);
  EXPECT_EQ(sum_of(ones, {}), 3072);
  EXPECT_EQ(sum_of(ones, {.accumulation = Accumulation::dlfloat16_chunked}), 3072);
  EXPECT_EQ(sum_of(ones, {.accumulation = Accumulation::dlfloat16}), 2048);
  EXPECT_EQ(sum_of(std::vector<float>(1030, 1), {.accumulation = Accumulation::dlfloat16}), 1036);
}

TEST(NarrowSums, DoNotRecoverFromAnOverflow) {
  const std::vector<float> terms{0x1p32F, 0x1p32F, -0x1p32F};
  EXPECT_EQ(sum_of(terms, {}), 0x1p32F);
  for (const Accumulation accumulation : kNarrowSums)
    EXPECT_TRUE(std::isnan(sum_of(terms, {.accumulation = accumulation})));
}

// The figures come from a separate model of the three ways to sum. The first and last also follow from
// theory: one rounding has a relative error of 0.042% (RMS), and k roundings of a random walk have sqrt(k /
// 2) times that.
TEST(NarrowSums, HaveTheExpectedErrorOnGaussianData) {
  std::mt19937 generator(1);
  std::normal_distribution<float> normal;
  const auto gaussian = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = isa::from_dlfloat16(isa::to_dlfloat16(normal(generator)));
    return values;
  };
  for (const std::size_t k : {768, 3072}) {
    const std::vector<float> matrix = gaussian(64 * k);
    for (const auto& [accumulation, percent] : {std::pair{Accumulation::fp32, 0.04},
                                                {Accumulation::dlfloat16_chunked, k == 768 ? 0.3 : 0.4},
                                                {Accumulation::dlfloat16, k == 768 ? 0.8 : 1.6}}) {
      double error = 0, size = 0;
      for (int round = 0; round < 16; ++round) {
        const std::vector<float> row = gaussian(k);
        const std::vector<float> sums = row_times_matrix(row, matrix, {.accumulation = accumulation});
        for (std::size_t column = 0; column < 64; ++column) {
          double exact = 0;
          for (std::size_t i = 0; i < k; ++i) exact += double{row[i]} * matrix[64 * i + column];
          error += std::pow(sums[column] - exact, 2);
          size += exact * exact;
        }
      }
      EXPECT_NEAR(100 * std::sqrt(error / size), percent, 0.15 * percent)
          << "k " << k << ", accumulation " << static_cast<int>(accumulation);
    }
  }
}

}  // namespace
}  // namespace nnpa::datapath
