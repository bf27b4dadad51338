// An instruction cut into steps on packed blocks gives the bits of the whole.
#include <algorithm>
#include <deque>

#include "sim/datapath/cases.hpp"

namespace nnpa::datapath {
namespace {

using Axis = std::uint32_t isa::Dims::*;

struct Box {
  isa::Dims origin, dims;
};

/// Cuts each box along an axis into pieces of `step`, keeping their order.
std::vector<Box> cut(const std::vector<Box>& boxes, Axis axis, std::uint32_t step) {
  std::vector<Box> pieces;
  for (const Box& box : boxes) {
    for (std::uint32_t at = 0; at < box.dims.*axis; at += step) {
      Box& piece = pieces.emplace_back(box);
      piece.origin.*axis += at;
      piece.dims.*axis = std::min(step, box.dims.*axis - at);
    }
  }
  return pieces;
}

/// The input that a function folds piece by piece, and the finest pieces that its order of summation allows.
struct Folding {
  int input = 0;
  std::vector<Box> pieces;
};

Folding folding_of(const isa::Instruction& instruction, isa::Accumulation accumulation) {
  using isa::Dims;
  const std::uint32_t rows = accumulation == isa::Accumulation::dlfloat16_chunked ? 64 : 42;
  const std::vector<Box> first{{{}, instruction.inputs[0].dims}}, second{{{}, instruction.inputs[1].dims}};
  using enum isa::Function;
  switch (instruction.function) {
    case matmul:
    case matmul_bcast23:
    case matmul_bcast1:
      return {1,
              instruction.parameters.transpose_b ? cut(second, &Dims::e1, 64) : cut(second, &Dims::e2, rows)};
    case convolution: return {1, cut(cut(cut(second, &Dims::e4, 1), &Dims::e3, 1), &Dims::e2, rows)};
    case maxpool2d:
    case avgpool2d: return {0, cut(cut(first, &Dims::e3, 1), &Dims::e2, 3)};
    case moments: return {0, cut(cut(cut(first, &Dims::e1, 64), &Dims::e3, 1), &Dims::e2, 3)};
    case softmax:
    case norm:
    case reduce: return {0, cut(first, &Dims::e1, 128)};
    default: return {};
  }
}

class Stepper {
 public:
  explicit Stepper(const Case& test) : instruction_(test.instruction), step_{&instruction_, test.extensions} {
    for (int i = 0; i < 3; ++i) load(i, {{}, instruction_.inputs[i].dims});
  }

  bool run(const Box& box, bool folded) {
    for (int i = 0; i < 2; ++i) step_.outputs[i] = packed(instruction_.outputs[i], box);
    const Folding folding = folding_of(instruction_, step_.extensions.accumulation);
    const bool violation = folded && !folding.pieces.empty() ? fold(folding) : compute(step_);
    for (int i = 0; i < 2; ++i) {
      if (instruction_.outputs[i].data == nullptr) continue;
      copy(step_.outputs[i], Block::within(instruction_.outputs[i], box.origin, box.dims));
    }
    return violation;
  }

 private:
  Block packed(const isa::TensorView& tensor, const Box& box) {
    Block block = Block::packed(tensor, box.origin, box.dims, nullptr);
    block.data = scratchpad_.emplace_back(block.packed_bytes(), std::byte{0xFF}).data();
    return block;
  }

  void load(int input, const Box& box) {
    step_.inputs[input] = packed(instruction_.inputs[input], box);
    copy(Block::whole(instruction_.inputs[input]), step_.inputs[input]);
  }

  bool fold(const Folding& folding) {
    std::vector<std::byte> state(state_bytes(step_), std::byte{0xFF});
    bool violation = false;
    const auto pass = [&](const auto& work) {
      for (const Box& piece : folding.pieces) {
        load(folding.input, piece);
        violation |= work(&piece == folding.pieces.data());
      }
    };
    pass([&](bool first) { return accumulate(step_, state.data(), first ? Phase::first : Phase::next); });
    if (instruction_.function != isa::Function::softmax) return finish(step_, state.data()) || violation;
    pass([&](bool /*first*/) { return accumulate(step_, state.data(), Phase::second_pass); });
    pass([&](bool /*first*/) { return finish(step_, state.data()); });
    return violation;
  }

  const isa::Instruction& instruction_;
  ComputeStep step_;
  std::deque<std::vector<std::byte>> scratchpad_;
};

TEST(Steps, GiveTheBitsOfTheWhole) {
  for (const isa::Function function : tensor_functions()) {
    for (int seed = 0; seed < (function >= isa::Function::maxpool2d ? 40 : 8); ++seed) {
      SCOPED_TRACE(testing::Message() << "function " << static_cast<int>(function) << ", seed " << seed);
      Case test(function, seed);
      if (seed % 3 == 0) test.spoil();
      if (seed >= 24)
        test.extensions.accumulation =
            seed < 32 ? isa::Accumulation::dlfloat16_chunked : isa::Accumulation::dlfloat16;
      const bool want_violation = execute(test.instruction, test.extensions);
      const auto want = test.output_bytes();

      std::vector<Box> boxes{{{}, test.instruction.outputs[0].dims}};
      boxes = cut(cut(cut(boxes, &isa::Dims::e4, 1 + seed % 2), &isa::Dims::e3, 2), &isa::Dims::e2, 19);
      if (function != isa::Function::softmax) boxes = cut(boxes, &isa::Dims::e1, 128);
      for (const bool folded : {false, true}) {
        test.clear_outputs();
        Stepper stepper(test);
        bool violation = false;
        for (const Box& box : boxes) violation |= stepper.run(box, folded);
        EXPECT_EQ(violation, want_violation);
        EXPECT_TRUE(test.output_bytes() == want) << (folded ? "folded" : "computed");
      }
    }
  }
}

}  // namespace
}  // namespace nnpa::datapath
