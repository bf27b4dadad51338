// NumPy's .npy and .npz formats.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa::npy {

bool is_array(const InputFile& file);
bool is_archive(const InputFile& file);

/// In either byte order, and C or Fortran order.
Tensor read_array(const InputFile& file);
/// Stored or deflated. The arrays come with their names, in the archive's order.
std::vector<std::pair<std::string, Tensor>> read_archive(const InputFile& file);

/// What goes before the elements in an .npy file. NumPy has no bfloat16.
std::string header(const TensorType& type);

}  // namespace nnpa::npy
