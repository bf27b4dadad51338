#include "nnpa/runtime/onnx/external_files.hpp"

#include <algorithm>
#include <filesystem>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa::onnx {
namespace {

namespace fs = std::filesystem;

// Some models have a file for each tensor, more than a process may keep open.
constexpr std::size_t kMostKeptOpen = 32;

bool lies_within(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

ExternalFiles::Opened open_confined(const std::string& model_path, const std::string& location,
                                    bool keep_open) {
  require(!location.empty() && location.find('\0') == std::string::npos,
          "its external data has no valid location");
  const fs::path relative = fs::path(location).lexically_normal();
  const std::string outside = text("its external data '", location, "' lies outside the model's folder");
  require(relative.is_relative() && *relative.begin() != "..", outside);

  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(model_path, error).parent_path(), error);
  const fs::path linked_folder = fs::canonical(model_path, error).parent_path();
  fs::path file = fs::canonical(folder / relative, error);
  if (error && !linked_folder.empty()) file = fs::canonical(linked_folder / relative, error);
  if (error) {
    const std::string cause =
        text("cannot read its external data '", (folder / relative).string(), "': ", error.message());
    require(error == std::errc::no_such_file_or_directory, cause);
    return {nullptr, cause};
  }
  require(lies_within(file, folder) || lies_within(file, linked_folder), outside);
  require(fs::is_regular_file(file, error), "its external data '", location, "' is not a regular file");

  auto opened = std::make_shared<InputFile>(file, keep_open);
  const std::string kind = opened->foreign_kind();
  if (kind.find("LFS") == std::string::npos && kind.find("HTML") == std::string::npos) return {opened};
  return {nullptr, text("its external data '", location, "' is ", kind)};
}

}  // namespace

const ExternalFiles::Opened& ExternalFiles::open(const std::string& location) {
  if (const auto known = files_.find(location); known != files_.end()) return known->second;
  return files_.emplace(location, open_confined(model_path_, location, files_.size() < kMostKeptOpen))
      .first->second;
}

std::vector<std::string> ExternalFiles::paths() const {
  std::vector<std::string> found;
  for (const auto& entry : files_) {
    if (entry.second.file) found.push_back(entry.second.file->path());
  }
  return found;
}

}  // namespace nnpa::onnx
