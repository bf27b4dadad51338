// Turns a broken rule into a completion that names the function, the operand and the rule.
#include "nnpa/firmware/checker.hpp"

#include <array>
#include <limits>

namespace nnpa::firmware {
namespace {

std::string text(isa::Dims dims) {
  return "(" + std::to_string(dims.e4) + ", " + std::to_string(dims.e3) + ", " + std::to_string(dims.e2) +
         ", " + std::to_string(dims.e1) + ")";
}

std::string text(isa::Layout layout) {
  if (layout == isa::Layout::feature) return "4D-feature";
  if (layout == isa::Layout::kernel) return "4D-kernel";
  return layout == isa::Layout::weights ? "4D-weights" : "4D-generic";
}

std::string text(isa::DataType type) {
  if (type == isa::DataType::float16) return "16-bit float";
  if (type == isa::DataType::float32) return "fp32";
  return type == isa::DataType::int8 ? "int8" : "int32";
}

}  // namespace

float Checker::scalar(std::uint16_t cell) const {
  if (!isa::is_finite_cell(extensions_.cell_format, cell)) return std::numeric_limits<float>::quiet_NaN();
  return isa::decode_cell(extensions_.cell_format, cell);
}

void Checker::require(bool holds, isa::ResponseCode code, std::string_view rule) {
  if (!holds) reject(code, isa::DataException::none, rule);
}

void Checker::require(bool holds, isa::DataException exception, std::string_view rule) {
  if (!holds) reject(isa::ResponseCode::none, exception, rule);
}

void Checker::require(bool holds, isa::ResponseCode code, Operand operand, std::string_view rule) {
  if (!holds) reject(code, isa::DataException::none, about(operand, rule));
}

void Checker::require(bool holds, isa::DataException exception, Operand operand, std::string_view rule) {
  if (!holds) reject(isa::ResponseCode::none, exception, about(operand, rule));
}

void Checker::require_shape(Operand operand, isa::Dims dims) {
  if (tensor(operand).dims == dims) return;
  require(false, isa::DataException::shape, operand, "must have shape " + text(dims));
}

void Checker::require_form(Operand operand, isa::Layout layout, isa::DataType type) {
  const isa::TensorView& view = tensor(operand);
  if (view.type != type) {
    require(false, isa::DataException::type, operand, "must be " + text(type) + ", not " + text(view.type));
  }
  if (view.layout != layout) {
    require(false, isa::DataException::layout, operand,
            "must be " + text(layout) + ", not " + text(view.layout));
  }
}

void Checker::reject(isa::ResponseCode code, isa::DataException exception, std::string_view rule) {
  if (failed()) return;
  result_.condition = isa::ConditionCode::rejected;
  result_.response = code;
  result_.exception = exception;
  result_.detail.append(isa::function_name(instruction_.function)).append(": ").append(rule);
}

std::string Checker::about(Operand operand, std::string_view rule) const {
  static constexpr std::array kNames{"input 1", "input 2", "input 3", "output 1", "output 2"};
  std::string sentence = kNames[static_cast<std::size_t>(operand)];
  return sentence.append(" ").append(text(tensor(operand).dims)).append(" ").append(rule);
}

}  // namespace nnpa::firmware
