// Tensors on disk: .npy, .npz and ONNX's .pb.
#pragma once

#include <string>
#include <vector>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

struct NamedTensor {
  /// Empty if the file gives none.
  std::string name;
  Tensor tensor;
};

/// Tells the format by the contents. Only an .npz file has other than one tensor.
std::vector<NamedTensor> read_tensors(const std::string& path);

/// bfloat16 is widened to float32, and a type that is narrower than a byte to 8 bits.
void write_npy(const std::string& path, const Tensor& tensor);

/// Creates `folder` if need be, and fails if files cannot be written there.
void prepare_output_folder(const std::string& folder);

/// Writes output_K.npy for each tensor, and output_K.json for each sequence of maps. No file is replaced
/// until all have been written.
void write_outputs(const std::string& folder, const std::vector<Output>& outputs);

}  // namespace nnpa
