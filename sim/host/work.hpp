// Work for a host core, in the terms that the host model prices.
#pragma once

#include <cstdint>

namespace nnpa::sim {

/// Kinds of work that run at one rate each. An item is an element unless noted.
enum class HostKernel : std::uint8_t {
  none,    ///< A view: free.
  copy,    ///< An item is a byte.
  gather,  ///< Elements moved one by one: transposes, indexing.
  arithmetic,
  divide,
  sqrt,
  exp,
  log,
  tanh,
  sigmoid,
  erf,
  pow,
  softmax,
  reduce,
  normalize,
  scalar,       ///< Branchy code that does not vectorise: sorting, tree walks.
  matmul_fp32,  ///< An item is a multiply-add.
  matmul_s8,    ///< An item is a multiply-add.
  quantize,
  dequantize,
  tile,
  untile,
  // The rest are the code that onnx-mlir generates or calls.
  scalar_pool,    ///< An item is an element of a window.
  scalar_conv,    ///< An item is a multiply-add.
  scalar_matmul,  ///< An item is a multiply-add.
  scalar_loop,    ///< Element-wise arithmetic that the compiler could not vectorise.
  scatter,        ///< An element moved singly between an NCHW image and its stick.
  allocate,       ///< An item is a 4 KiB page.
  zdnn_tile,
  zdnn_untile,
  inline_tile,
  inline_untile,
};

/// Whether the kernel's items are multiply-adds.
constexpr bool is_matmul(HostKernel kernel) {
  return kernel == HostKernel::matmul_fp32 || kernel == HostKernel::matmul_s8 ||
         kernel == HostKernel::scalar_conv || kernel == HostKernel::scalar_matmul;
}

struct HostWork {
  HostKernel kernel = HostKernel::none;
  std::uint64_t items = 0;
  /// Bytes read and written, and the part of them that is weights. Memory may bound the time.
  std::uint64_t bytes = 0, weight_bytes = 0;
};

}  // namespace nnpa::sim
