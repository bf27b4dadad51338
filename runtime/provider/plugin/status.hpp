// What each call through ONNX Runtime's C interface needs: its version, and a status in place of an
// exception.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <exception>
#include <string>

namespace nnpa::provider {

/// The version of ONNX Runtime's interface that the provider uses, however new the headers are.
inline constexpr std::uint32_t kApiVersion = 24;

/// Null if `action` returns. The code is never ORT_EP_FAIL, on which ONNX Runtime's Python module would run
/// the model again on the CPU.
template <typename Action>
OrtStatus* status_of(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    return Ort::GetApi().CreateStatus(ORT_FAIL, (std::string("nnpa-sim: ") + error.what()).c_str());
  }
}

}  // namespace nnpa::provider
