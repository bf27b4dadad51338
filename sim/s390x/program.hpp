// Finds the program that the user named, and checks that it can be run.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace nnpa::s390x {

struct Program {
  /// Both are absolute.
  std::filesystem::path path, sysroot;
  /// Its first argument.
  std::string name;
  bool is_dynamic = false;
};

/// Looks for `name` as a shell would, and first under `sysroot` if there is one. Throws std::runtime_error,
/// saying what to do.
Program find_program(const std::string& name, const std::filesystem::path& sysroot);

/// `name` in each folder of PATH, whether it exists there or not.
std::vector<std::filesystem::path> along_search_path(const std::string& name);

}  // namespace nnpa::s390x
