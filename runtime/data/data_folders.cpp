#include "nnpa/runtime/data/data_folders.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa {
namespace {

namespace fs = std::filesystem;

/// Without hidden files, such as those that macOS adds to archives.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
       next.increment(error)) {
    if (!next->path().filename().string().starts_with('.')) entries.push_back(next->path());
  }
  if (error) fail("cannot read the folder '", folder.string(), "': ", error.message());
  std::ranges::sort(
      entries, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return entries;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

void add_cases(const fs::path& folder, int levels_left, std::vector<std::string>& cases) {
  if (path_exists(folder / "model.onnx")) {
    cases.push_back(folder);
    return;
  }
  for (const fs::path& entry : entries_of(folder)) {
    if (levels_left > 0 && is_folder(entry)) add_cases(entry, levels_left - 1, cases);
  }
}

}  // namespace

std::optional<std::size_t> DataFile::number_after(std::string_view prefix) const {
  if (!stem.starts_with(prefix)) return std::nullopt;
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(stem.data() + prefix.size(), stem.data() + stem.size(), number);
  return error == std::errc() && *end == '\0' ? std::optional(number) : std::nullopt;
}

bool path_exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::vector<DataFile> tensor_files_in(const std::string& folder) {
  std::vector<DataFile> files;
  for (const fs::path& entry : entries_of(folder)) {
    if (entry.extension() == ".pb" || entry.extension() == ".npy") files.push_back({entry, entry.stem()});
  }
  return files;
}

std::vector<std::string> input_sets_in(const std::string& folder) {
  std::vector<std::string> sets;
  for (const fs::path& entry : entries_of(folder)) {
    if (is_folder(entry) ? !tensor_files_in(entry).empty() : entry.extension() == ".npz")
      sets.push_back(entry);
  }
  return sets;
}

std::vector<std::string> cases_under(const std::string& folder) {
  // Also ends a loop of links.
  constexpr int kLevelsSearched = 4;
  std::vector<std::string> cases;
  add_cases(folder, kLevelsSearched, cases);
  require(!cases.empty(), "no folder at or under '", folder, "' holds a model.onnx");
  return cases;
}

}  // namespace nnpa
