// Where the files that came with the command are.
#pragma once

#include <sys/auxv.h>

#include <filesystem>

namespace nnpa::cli {

/// The folder above the command's own. The build tree, an installation and a wheel are laid out alike below
/// it. The command's path comes from the kernel and not from /proc, which a bare root may lack.
inline std::filesystem::path installation_prefix() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  const auto* command = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  return std::filesystem::canonical(command).parent_path().parent_path();
}

}  // namespace nnpa::cli
