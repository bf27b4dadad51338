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

/// Gives `write` the bytes of an .npy file, in order. Strings become a unicode array. NumPy has no bfloat16,
/// and a type that is narrower than a byte is written as the 8-bit type that holds it.
void write_array(const Tensor& tensor, const std::function<void(std::string_view)>& write);

}  // namespace nnpa::npy
