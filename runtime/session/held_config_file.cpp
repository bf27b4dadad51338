#include "nnpa/runtime/session/held_config_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/plan/node_config.hpp"

namespace nnpa {

bool can_be_read_again(const std::string& path) {
  std::error_code error;
  return !std::filesystem::is_other(path, error);
}

HeldConfigFile::HeldConfigFile(std::string_view contents)
    : descriptor_(memfd_create("nnpa-sim", MFD_CLOEXEC)) {
  if (descriptor_ >= 0 && write(descriptor_, contents.data(), contents.size()) == std::ssize(contents))
    return;
  if (descriptor_ >= 0) close(descriptor_);
  fail("cannot keep a copy of the config file in memory");
}

HeldConfigFile::~HeldConfigFile() { close(descriptor_); }

std::unique_ptr<HeldConfigFile> HeldConfigFile::in_place_of_pipe(std::string& path) {
  if (can_be_read_again(path)) return nullptr;
  const InputFile pipe(path);
  const std::string contents = pipe.head(pipe.size());
  // So that a mistake is reported under the name that the user knows.
  at_place(path, [&] { plan::NodeConfig::parse(contents); });
  auto copy = std::make_unique<HeldConfigFile>(contents);
  path = copy->path();
  return copy;
}

std::string HeldConfigFile::path() const { return text("/proc/self/fd/", descriptor_); }

}  // namespace nnpa
