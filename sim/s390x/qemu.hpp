// How QEMU is called.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "nnpa/sim/s390x/process.hpp"
#include "nnpa/sim/s390x/program.hpp"

namespace nnpa::s390x {

/// Throws std::runtime_error, saying what to install.
std::filesystem::path find_qemu();

/// `guest` is the guest part in the private folder, and `command` is what the program sees as its arguments.
Invocation qemu_invocation(const std::filesystem::path& qemu, const Program& program,
                           const std::filesystem::path& guest, const std::vector<std::string>& command);

}  // namespace nnpa::s390x
