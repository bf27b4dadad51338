// Chooses the folder's place, and fills it.
#include "nnpa/sim/s390x/private_folder.hpp"

#include <cstdlib>
#include <fstream>

#include "nnpa/sim/s390x/descriptor.hpp"
#include "nnpa/sim/s390x/protocol.hpp"

namespace nnpa::s390x {
namespace {

/// A socket's path has at most 107 bytes. QEMU splits a variable at commas, and the dynamic linker splits
/// LD_AUDIT at colons and expands dollar signs in it.
std::string temporary_folder() {
  constexpr std::size_t kLongest = 80;
  const char* const variable = std::getenv("TMPDIR");
  const std::string folder = variable != nullptr ? variable : "";
  const bool suits = folder.starts_with('/') && folder.size() <= kLongest &&
                     folder.find_first_of(",:$") == std::string::npos;
  return suits ? folder : "/tmp";
}

}  // namespace

PrivateFolder::PrivateFolder(const std::filesystem::path& guest, const std::filesystem::path& program) {
  std::string name = temporary_folder() + "/nnpa-sim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot make a folder in '" + temporary_folder() + "'");
  path_ = name;
  try {
    // QEMU wants it executable, which an installation may not have kept.
    std::filesystem::copy_file(guest, file(kGuestFile));
    std::filesystem::permissions(file(kGuestFile), std::filesystem::perms::owner_all);
    std::filesystem::create_symlink(program, file(kProgramFile));
    std::ofstream(file(kCountsFile)).close();
    std::filesystem::resize_file(file(kCountsFile), kCountsSlots * sizeof(CountsSlot));
  } catch (...) {
    remove();
    throw;
  }
}

void PrivateFolder::remove() const noexcept {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace nnpa::s390x
