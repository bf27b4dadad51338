#include "nnpa/runtime/studies/compile_options.hpp"

#include <filesystem>

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/session/config_file.hpp"

namespace nnpa {

bool can_be_read_again(const std::string& path) {
  std::error_code error;
  return !std::filesystem::is_other(path, error);
}

SessionOptions with_compile_options(const SessionOptions& options) {
  if (!can_be_read_again(options.config_file)) return options;
  try {
    SessionOptions completed = options;
    apply_compile_options(completed);
    return completed;
  } catch (const Error&) {
    return options;
  }
}

}  // namespace nnpa
