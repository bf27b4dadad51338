// What ONNX Runtime makes for each session that names the provider.
#pragma once

#include <onnxruntime_cxx_api.h>

namespace nnpa::provider {

/// It never fails on a bad option, since ONNX Runtime's Python module would answer that by using the CPU. The
/// error comes when the model is compiled.
OrtEp* create_execution_provider(const OrtSessionOptions* options, const OrtLogger* logger);
void release_execution_provider(OrtEp* provider);

}  // namespace nnpa::provider
