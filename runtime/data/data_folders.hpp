// Finds test cases, input sets and tensor files in folders. Everything comes in natural order: 2 before 10.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nnpa {

struct DataFile {
  std::string path;
  /// The name without its folder and extension.
  std::string stem;

  /// K, if the stem is `prefix` followed by K.
  std::optional<std::size_t> number_after(std::string_view prefix) const;
};

bool path_exists(const std::string& path);

/// The .pb and .npy files.
std::vector<DataFile> tensor_files_in(const std::string& folder);

/// The subfolders that hold tensor files, and the .npz files. Empty if there are none.
std::vector<std::string> input_sets_in(const std::string& folder);

/// The folders at or under `folder` that hold a model.onnx. Fails if there are none.
std::vector<std::string> cases_under(const std::string& folder);

}  // namespace nnpa
