// Between ONNX Runtime's values and types, and ours.
#pragma once

#include <onnxruntime_cxx_api.h>

#include "nnpa/runtime/graph/tensor.hpp"
#include "nnpa/runtime/graph/value_info.hpp"

namespace nnpa::provider {

ValueInfo describe_value(const Ort::ConstValueInfo& value);

/// A deferred copy. It must be loaded, or dropped, while the value lives.
Tensor copy_when_needed(const Ort::ConstValue& value);
/// Numbers are looked at where they lie, and strings are copied.
Tensor borrow_value(const Ort::ConstValue& value);

void write_output(const Tensor& tensor, const Ort::KernelContext& context, std::size_t index);

}  // namespace nnpa::provider
