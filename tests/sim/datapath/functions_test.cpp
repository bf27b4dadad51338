// Every function on random shapes: right to the last place, and the same bits wherever it runs.
#include <algorithm>
#include <cmath>
#include <string>

#include "sim/datapath/cases.hpp"

namespace nnpa::datapath {
namespace {

int seeds_for(isa::Function function) {
  return function >= isa::Function::convolution || function == isa::Function::softmax ? 32 : 8;
}

/// Whether `got` is what rounding gives for some value within the slack.
bool rounds_to(const Case& test, Exact exact, double got) {
  const isa::CellFormat format = test.extensions.cell_format;
  const auto rounded = [&](double value) -> double {
    const float result = isa::decode_cell(format, isa::encode_cell(format, static_cast<float>(value)));
    return std::isnan(result) ? std::copysign(INFINITY, value) : result;
  };
  if (!std::isfinite(exact.value)) return !std::isfinite(got);
  const double slack = exact.slack + 4e-6 * std::abs(exact.value);
  const double low = rounded(exact.value - slack), high = rounded(exact.value + slack);
  return std::isfinite(got) ? low <= got && got <= high : std::isinf(low) || std::isinf(high);
}

bool any_non_number(const Case& test, const isa::TensorView& tensor) {
  bool found = false;
  for_each_position(tensor.dims, [&](Position at) { found |= !std::isfinite(test.read(tensor, at)); });
  return found;
}

void expect_output(const Case& test, int index) {
  const isa::TensorView& output = test.instruction.outputs[index];
  int faults = 0;
  for_each_position(output.dims, [&](Position at) {
    const Exact exact = exact_result(test, index, at);
    const double got = test.read(output, at);
    const bool right = output.type == isa::DataType::float16 ? rounds_to(test, exact, got)
                                                             : std::isnan(exact.value) || got == exact.value;
    if (!right && faults++ == 0) {
      ADD_FAILURE() << got << " for " << exact.value << " at " << at.e4 << ' ' << at.e3 << ' ' << at.e2 << ' '
                    << at.e1;
    }
    if (output.layout == isa::Layout::generic || at.e1 + 1 < output.dims.e1) return;
    for (++at.e1; at.e1 % static_cast<Index>(output.lanes()) != 0; ++at.e1)
      faults += test.read(output, at) != 0 ? 1 : 0;
  });
  EXPECT_EQ(faults, 0) << "wrong results, or sticks without a tail of zeros";
}

void expect_reference(const Case& test) {
  const isa::Instruction& instruction = test.instruction;
  const bool violation = execute(instruction, test.extensions);
  expect_output(test, 0);
  expect_output(test, 1);
  // Integers cannot show a non-number that went into them.
  const bool through_integers = instruction.outputs[0].type == isa::DataType::int8 ||
                                instruction.outputs[0].type == isa::DataType::int32 ||
                                instruction.inputs[1].type == isa::DataType::int8;
  EXPECT_EQ(violation, any_non_number(test, instruction.outputs[0]) ||
                           any_non_number(test, instruction.outputs[1]) ||
                           (through_integers && any_non_number(test, instruction.inputs[0])));
}

class EveryFunction : public testing::TestWithParam<isa::Function> {};

TEST_P(EveryFunction, MatchesItsDefinition) {
  for (int seed = 0; seed < seeds_for(GetParam()); ++seed) {
    SCOPED_TRACE(seed);
    Case test(GetParam(), seed);
    if (seed % 3 == 0) test.spoil();
    expect_reference(test);
  }
}

TEST_P(EveryFunction, GivesTheSameBitsOnEveryInstructionSetAndThreadCount) {
  for (int seed = 0; seed < seeds_for(GetParam()); ++seed) {
    SCOPED_TRACE(seed);
    Case test(GetParam(), seed);
    if (seed % 3 == 0) test.spoil();
    const bool violation = execute(test.instruction, test.extensions);
    const auto bytes = test.output_bytes();
    kernels::in_every_setting([&] {
      test.clear_outputs();
      EXPECT_EQ(execute(test.instruction, test.extensions), violation);
      EXPECT_TRUE(test.output_bytes() == bytes);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Datapath, EveryFunction, testing::ValuesIn(tensor_functions()),
                         [](const auto& info) {
                           return "code" + std::to_string(static_cast<int>(info.param));
                         });

// The tests above show that these results are right. This one holds other processors, and later versions, to
// the very bits that x86-64 gave.
TEST(Datapath, KeepsItsBits) {
  std::uint64_t digest = 0;
  for (const isa::Function function : tensor_functions()) {
    for (int seed = 0; seed < seeds_for(function) / 2; ++seed) {
      Case test(function, seed);
      if (seed % 3 == 0) test.spoil();
      execute(test.instruction, test.extensions);
      for (const std::byte byte : test.output_bytes())
        digest = (digest ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001B3;
    }
  }
  EXPECT_EQ(digest, 6885270192176401070U);
}

// The short cut is only for cells that are +0, so one -0 gets the same sums the long way.
TEST(Datapath, ADiagonalKernelGivesTheBitsOfTheFullProduct) {
  for (int seed = 0; seed < 96; ++seed) {
    SCOPED_TRACE(seed);
    Case test(isa::Function::convolution, seed);
    isa::TensorView &input = test.instruction.inputs[0], &kernel = test.instruction.inputs[1];
    isa::TensorView& bias = test.instruction.inputs[2];
    const std::uint32_t channels = std::min({input.dims.e1, kernel.dims.e1, 64U});
    if (channels < 2) continue;
    input.dims.e1 = kernel.dims.e1 = kernel.dims.e2 = bias.dims.e1 = test.instruction.outputs[0].dims.e1 =
        channels;
    for_each_position(input.dims, [&](Position at) {
      test.write(input, at, std::sin(static_cast<float>(at.e1 + 3 * at.e2 + at.e3)));
    });
    for_each_position(kernel.dims, [&](Position at) {
      test.write(kernel, at,
                 at.e2 == at.e1 ? std::cos(static_cast<float>(at.e1 + 5 * at.e3 + 2 * at.e4)) : 0);
    });
    if (seed % 3 == 0) test.spoil();
    expect_reference(test);
    const auto bytes = test.output_bytes();
    if (test.read(kernel, {.e1 = 1}) == 0) test.write(kernel, {.e1 = 1}, -0.0F);
    test.clear_outputs();
    execute(test.instruction, test.extensions);
    EXPECT_TRUE(test.output_bytes() == bytes);
  }
}

TEST(Datapath, UnaryFunctionsAreRightForEveryCell) {
  using enum isa::Function;
  for (const isa::Function function : {log, exp, sqrt, tanh, sigmoid, gelu, relu}) {
    for (const int seed : {0, 3}) {
      Case test(function, seed);
      std::vector<std::uint16_t> cells(1 << 16), results(cells.size());
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<std::uint16_t>(i);
      test.instruction.inputs[0] = {.dims = {1, 1, 1024, 64},
                                    .data = reinterpret_cast<std::byte*>(cells.data())};
      test.instruction.outputs[0] = {.dims = {1, 1, 1024, 64},
                                     .data = reinterpret_cast<std::byte*>(results.data())};
      SCOPED_TRACE(static_cast<int>(function));
      expect_reference(test);
    }
  }
}

TEST(Datapath, ReduceTakesTheFirstOfEqualValues) {
  using enum isa::ReduceOp;
  for (const auto& [op, rest] : {std::pair{min, 1.0F}, {min_index, 1.0F}, {max, -1.0F}, {max_index, -1.0F}}) {
    // Two sticks of one row lie a page apart. The zeros are equal, but their cells differ.
    std::vector<std::uint16_t> row(isa::kPageBytes, isa::to_dlfloat16(rest));
    row[5] = isa::to_dlfloat16(-0.0F);
    row[9] = row[isa::kPageBytes / 2] = isa::to_dlfloat16(0.0F);
    std::uint32_t result[32];
    const bool index = op == min_index || op == max_index;
    const isa::TensorView output{.type = index ? isa::DataType::int32 : isa::DataType::float16,
                                 .dims = {1, 1, 1, 1},
                                 .data = reinterpret_cast<std::byte*>(result)};
    execute({isa::Function::reduce,
             {{{.dims = {1, 1, 1, 70}, .data = reinterpret_cast<std::byte*>(row.data())}}},
             {output},
             {.reduce_op = op}},
            {});
    EXPECT_EQ(result[0], index ? 5U : 0x8000U);
  }
}

TEST(Datapath, ComparesAtEquality) {
  using enum isa::MatmulOp;
  for (const auto& [op, want] :
       {std::pair{greater, 0}, {greater_equal, 1}, {equal, 1}, {not_equal, 0}, {less_equal, 1}, {less, 0}}) {
    std::uint16_t three[64] = {isa::to_dlfloat16(3)}, nine[64] = {isa::to_dlfloat16(9)}, result[64];
    const auto scalar = [](std::uint16_t* stick) {
      return isa::TensorView{.dims = {1, 1, 1, 1}, .data = reinterpret_cast<std::byte*>(stick)};
    };
    execute({isa::Function::matmul,
             {scalar(three), scalar(three), scalar(nine)},
             {scalar(result)},
             {.matmul_op = op}},
            {});
    EXPECT_EQ(isa::from_dlfloat16(result[0]), want);
  }
}

}  // namespace
}  // namespace nnpa::datapath
