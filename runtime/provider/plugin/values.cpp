#include "values.hpp"

#include "nnpa/runtime/graph/stored_elements.hpp"

namespace nnpa::provider {
namespace {

// Both number the element types as ONNX does.
template <typename TypeAndShape>
DType dtype_in(const TypeAndShape& info) {
  return static_cast<DType>(info.GetElementType());
}

TensorType type_of(const Ort::ConstValue& value) {
  if (!value.IsTensor()) unsupported("only dense tensors can enter the simulator");
  const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
  return {dtype_in(info), info.GetShape()};
}

Tensor copy_strings(const Ort::ConstValue& value, const TensorType& type) {
  std::vector<std::string> strings(type.size());
  for (std::size_t i = 0; i < strings.size(); ++i) strings[i] = value.GetStringTensorElement(i);
  return Tensor::of_strings(type.shape, strings);
}

std::string container_name(ONNXType type) {
  switch (type) {
    case ONNX_TYPE_SEQUENCE: return "sequence";
    case ONNX_TYPE_MAP: return "map";
    case ONNX_TYPE_OPTIONAL: return "optional";
    case ONNX_TYPE_SPARSETENSOR: return "sparse tensor";
    default: return "opaque value";
  }
}

}  // namespace

ValueInfo describe_value(const Ort::ConstValueInfo& value) {
  ValueInfo info{.name = value.GetName()};
  // An operator without type inference leaves its outputs without a type, which is an error only to ask for.
  const OrtTypeInfo* known = nullptr;
  if (!Ort::Status(Ort::GetApi().GetValueInfoTypeInfo(value, &known)).IsOK() || known == nullptr) return info;
  const Ort::ConstTypeInfo type(known);
  if (type.GetONNXType() != ONNX_TYPE_TENSOR) {
    info.container = container_name(type.GetONNXType());
    return info;
  }
  const Ort::ConstTensorTypeAndShapeInfo tensor = type.GetTensorTypeAndShapeInfo();
  info.dtype = dtype_in(tensor);
  if (!tensor.HasShape()) return info;
  const std::vector<const char*> symbols = tensor.GetSymbolicDimensions();
  info.shape.emplace();
  for (const std::int64_t size : tensor.GetShape())
    info.shape->push_back({size, symbols[info.shape->size()]});
  return info;
}

Tensor copy_when_needed(const Ort::ConstValue& value) {
  const TensorType type = type_of(value);
  if (type.dtype == DType::string) return copy_strings(value, type);
  return Tensor::deferred(type, [value](Tensor& copy) {
    std::copy_n(static_cast<const std::byte*>(value.GetTensorRawData()), stored_bytes(copy.type()),
                copy.bytes());
    decode_in_place(copy);
  });
}

Tensor borrow_value(const Ort::ConstValue& value) {
  const TensorType type = type_of(value);
  if (type.dtype == DType::string || sub_byte_bits(type.dtype) != 0) return copy_when_needed(value);
  // An empty tensor has no address, and the runtime never writes to an input.
  return type.size() == 0 ? Tensor(type) : Tensor::borrow(type, const_cast<void*>(value.GetTensorRawData()));
}

void write_output(const Tensor& tensor, const Ort::KernelContext& context, std::size_t index) {
  Ort::UnownedValue output = context.GetOutput(index, tensor.shape());
  const DType expected = dtype_in(output.GetTensorTypeAndShapeInfo());
  require(tensor.dtype() == expected, "it is ", tensor.type().describe(), ", and ONNX Runtime expects ",
          dtype_name(expected));
  if (tensor.dtype() != DType::string) {
    std::copy_n(tensor.bytes(), tensor.byte_size(),
                static_cast<std::byte*>(output.GetTensorMutableRawData()));
    return;
  }
  std::size_t element = 0;
  for (const std::string& word : tensor.strings())
    std::ranges::copy(word, output.GetResizedStringTensorElementBuffer(element++, word.size()));
}

}  // namespace nnpa::provider
