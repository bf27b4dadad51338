// Puts the guest part into the program: as an auditing library if it is dynamic, or else as its launcher.
#include "nnpa/sim/s390x/qemu.hpp"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

namespace nnpa::s390x {

std::filesystem::path find_qemu() {
  for (const char* name : {"qemu-s390x", "qemu-s390x-static"}) {
    for (const std::filesystem::path& place : along_search_path(name)) {
      if (access(place.c_str(), X_OK) == 0) return place;
    }
  }
  throw std::runtime_error(
      "qemu-s390x is not on the PATH. Install it with 'apt install --no-install-recommends qemu-user'");
}

Invocation qemu_invocation(const std::filesystem::path& qemu, const Program& program,
                           const std::filesystem::path& guest, const std::vector<std::string>& command) {
  Invocation invocation{.arguments = {qemu, "-L", program.sysroot, "-0", program.name}};
  std::vector<std::string>& arguments = invocation.arguments;
  if (std::getenv("QEMU_CPU") == nullptr) arguments.insert(arguments.end(), {"-cpu", "max"});

  std::string audit = "LD_AUDIT=" + guest.string();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    // QEMU's own dynamic linker must not obey what is meant for the program's. Its -E splits at commas.
    if (!variable.starts_with("LD_") || variable.find(',') != std::string::npos ||
        variable.find('=') == std::string::npos) {
      invocation.environment.push_back(variable);
    } else if (variable.starts_with("LD_AUDIT=")) {
      audit += ":" + variable.substr(variable.find('=') + 1);
    } else {
      arguments.insert(arguments.end(), {"-E", variable});
    }
  }
  arguments.insert(arguments.end(), {"-E", audit, program.is_dynamic ? program.path : guest});
  arguments.insert(arguments.end(), command.begin() + 1, command.end());
  return invocation;
}

}  // namespace nnpa::s390x
