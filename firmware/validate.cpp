// The checks that all functions share.
#include "nnpa/firmware/validate.hpp"

#include <bit>

#include "nnpa/firmware/checker.hpp"

namespace nnpa::firmware {
namespace {

std::uint64_t address_of(const std::byte* pointer) { return std::bit_cast<std::uint64_t>(pointer); }

template <typename Visit>
void for_each_operand(const isa::FunctionInfo& info, Visit visit) {
  for (int i = 0; i < info.inputs; ++i) visit(static_cast<Operand>(i));
  for (int i = 0; i < info.outputs; ++i) visit(static_cast<Operand>(3 + i));
}

bool fits(const isa::TensorView& tensor, std::uint64_t max_bytes) {
  // The whole product can overflow 64 bits; one E3 slice cannot.
  isa::TensorView slice = tensor;
  slice.dims.e4 = slice.dims.e3 = 1;
  const std::uint64_t slices = std::uint64_t{tensor.dims.e4} * tensor.dims.e3;
  return slices == 0 || slice.bytes() <= max_bytes / slices;
}

void check_descriptor(Checker& check, Operand operand, const isa::QueryBlock& query) {
  using enum isa::ResponseCode;
  const isa::TensorView& tensor = check.tensor(operand);
  const isa::Dims dims = tensor.dims;
  const isa::Dims limits = query.limits();
  check.require(query.layouts.contains(tensor.layout), unsupported_layout, operand,
                "has a layout that this device lacks");
  check.require(query.data_types.contains(tensor.type), unsupported_type, operand,
                "has a data type that this device lacks");
  check.require(dims.e4 <= limits.e4 && dims.e3 <= limits.e3 && dims.e2 <= limits.e2 && dims.e1 <= limits.e1,
                dimension_too_large, operand, "has a dimension over the device's limit");
  if (check.failed()) return;
  check.require(fits(tensor, query.max_tensor_bytes), tensor_too_large, operand,
                "takes more bytes than the device's limit");
  check.require(tensor.layout == isa::Layout::generic || address_of(tensor.data) % isa::kPageBytes == 0,
                tensor_misaligned, operand, "must start on a 4096-byte boundary");
}

}  // namespace

isa::Completion validate(const isa::Instruction& instruction, std::uint16_t format,
                         const Capabilities& capabilities, Access access) {
  using enum isa::ResponseCode;
  Checker check(instruction, capabilities.extensions);
  const isa::QueryBlock& query = capabilities.query;
  check.require(query.functions.contains(instruction.function), function_not_installed,
                "this device lacks the function");
  if (check.failed() || instruction.function == isa::Function::query) return check.take_result();

  const isa::FunctionInfo& info = *isa::find_function(instruction.function);
  check.require(query.formats.contains(format), unsupported_format,
                "this device lacks the parameter block's format");
  const bool is_int8 = isa::is_matmul(info.function) && instruction.inputs[1].type == isa::DataType::int8;
  check.require(format >= (is_int8 ? 1 : info.lowest_format()), unsupported_format,
                "the parameter block must have format 1");
  for_each_operand(info, [&](Operand operand) { check_descriptor(check, operand, query); });
  check.require(
      !isa::needs_save_area(instruction) || address_of(instruction.save_area) % isa::kPageBytes == 0,
      save_area_misaligned, "the save area must start on a 4096-byte boundary");
  if (check.failed()) return check.take_result();

  check_function_rules(check);
  for_each_operand(info, [&](Operand operand) {
    const isa::TensorView& tensor = check.tensor(operand);
    check.require(tensor.dims.elements() != 0, isa::DataException::shape, operand, "has an empty dimension");
    check.require(access == Access::addresses_only || tensor.data != nullptr, isa::DataException::address,
                  operand, "has a null address");
  });
  check.require(access == Access::addresses_only || !isa::needs_save_area(instruction) ||
                    instruction.save_area != nullptr,
                isa::DataException::address, "the save area has a null address");
  return check.take_result();
}

}  // namespace nnpa::firmware
