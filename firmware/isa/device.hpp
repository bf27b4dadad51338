// Executes instructions, which are the only way to reach a device, simulated or real.
#pragma once

#include <cstdint>
#include <string>

#include "nnpa/firmware/isa/codes.hpp"
#include "nnpa/firmware/isa/float16.hpp"
#include "nnpa/firmware/isa/parameter_block.hpp"

namespace nnpa::isa {

struct Completion {
  ConditionCode condition = ConditionCode::complete;
  ResponseCode response = ResponseCode::none;
  bool range_violation = false;
  /// Set, with ConditionCode::rejected and no response code, where hardware would end the program.
  DataException exception = DataException::none;
  /// For a rejection: the function, the operand and the rule.
  std::string detail;
};

/// How the 16-bit unit sums the products of a matmul or convolution. IBM has not published it.
enum class Accumulation : std::uint8_t {
  fp32,
  dlfloat16_chunked,  ///< In 16 bits: each chunk of 64 products apart, and then the chunks.
  dlfloat16,          ///< In 16 bits, one product after another.
};

/// Where a what-if device departs from the architecture. The defaults are the real devices', as far as known.
struct Extensions {
  CellFormat cell_format = CellFormat::dlfloat16;
  /// An int8 matmul accepts an int32 feature tensor as its output, and stores the bare sums there.
  bool int32_matmul = false;
  Accumulation accumulation = Accumulation::fp32;
};

class Device {
 public:
  virtual ~Device() = default;

  /// Executes once. After ConditionCode::partial the caller repeats the call with the block untouched.
  virtual Completion execute(Function function, ParameterBlock& block) = 0;
  virtual Extensions extensions() const { return {}; }
};

}  // namespace nnpa::isa
