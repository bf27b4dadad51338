// The vocabulary of the validation rules. It keeps the first fault, and builds text only for that one.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "nnpa/firmware/capabilities.hpp"
#include "nnpa/firmware/operand.hpp"

namespace nnpa::firmware {

class Checker {
 public:
  Checker(const isa::Instruction& instruction, const isa::Extensions& extensions)
      : instruction_(instruction), extensions_(extensions) {}

  const isa::Instruction& instruction() const { return instruction_; }
  const isa::Parameters& parameters() const { return instruction_.parameters; }
  const isa::Extensions& extensions() const { return extensions_; }
  const isa::TensorView& tensor(Operand operand) const {
    return tensor_of(instruction_, static_cast<std::size_t>(operand));
  }
  /// NaN if the cell holds no finite number, so that every comparison with it fails.
  float scalar(std::uint16_t cell) const;

  bool failed() const { return result_.condition == isa::ConditionCode::rejected; }
  isa::Completion take_result() { return std::move(result_); }

  void require(bool holds, isa::ResponseCode code, std::string_view rule);
  void require(bool holds, isa::DataException exception, std::string_view rule);
  void require(bool holds, isa::ResponseCode code, Operand operand, std::string_view rule);
  void require(bool holds, isa::DataException exception, Operand operand, std::string_view rule);

  void require_shape(Operand operand, isa::Dims dims);
  void require_form(Operand operand, isa::Layout layout = isa::Layout::feature,
                    isa::DataType type = isa::DataType::float16);

 private:
  void reject(isa::ResponseCode code, isa::DataException exception, std::string_view rule);
  std::string about(Operand operand, std::string_view rule) const;

  const isa::Instruction& instruction_;
  const isa::Extensions& extensions_;
  isa::Completion result_;
};

/// The rules that are particular to the instruction's function.
void check_function_rules(Checker& check);

}  // namespace nnpa::firmware
