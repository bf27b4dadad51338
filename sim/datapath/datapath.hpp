// The values that each tensor function computes: for a whole instruction, or a block at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/firmware/isa/instruction.hpp"
#include "nnpa/sim/datapath/block.hpp"

namespace nnpa::datapath {

/// Runs a validated instruction on the caller's threads. Returns the range-violation flag.
bool execute(const isa::Instruction& instruction, const isa::Extensions& extensions);

/// A share of a validated instruction. `outputs[0]` says which results are meant; an input block may hold
/// more than they need. The instruction gives types, shapes and parameters; its addresses are not used.
struct ComputeStep {
  const isa::Instruction* instruction = nullptr;
  isa::Extensions extensions;
  std::array<Block, 3> inputs{};
  std::array<Block, 2> outputs{};
};

/// Computes the output blocks from input blocks that hold all they depend on. Returns the range-violation
/// flag. However an instruction is cut into steps, the bits and the union of the flags are execute's.
bool compute(const ComputeStep& step);

// When the inputs of a result do not fit at once, `accumulate` folds them into a running state piece by
// piece, and `finish` makes the results from it. All those steps name the same box in outputs[0], whose
// data only `finish` uses. The pieces must follow the order of summation:
//
//   function            a step folds                        order              state_bytes
//   matmuls             the k that A's and B's blocks share k                  256 for 64 output columns
//   CONVOLUTION         the kernel block's taps, channels   kh, kw, c          256 an output stick
//   MAXPOOL, AVGPOOL    the input block's cells             e3, e2             256 an output stick
//   MOMENTS             the input block's sticks            e1 tile, e3, e2    16 an E4 index
//   NORM, REDUCE        the input block's columns           e1                 16 a row
//   SOFTMAX             the input block's columns           e1, in two passes  16 a row
//
// So an axis may be cut only where the block is one wide on the axes before it in that order. `finish` reads
// input 3 of a matmul or convolution, and input 1 of SOFTMAX, which calls it once for each block of columns.
// With Accumulation::dlfloat16_chunked, k and c may be cut only at multiples of 64, where a chunk ends.

enum class Phase : std::uint8_t {
  first,        ///< Starts the state afresh.
  next,         ///< Continues it.
  second_pass,  ///< SOFTMAX only: sums the exponentials, after a pass that found every row's maximum.
};

std::uint64_t state_bytes(const ComputeStep& step);

/// `state` is aligned to 8 bytes. Both return the range-violation flag.
bool accumulate(const ComputeStep& step, std::byte* state, Phase phase);
bool finish(const ComputeStep& step, const std::byte* state);

}  // namespace nnpa::datapath
