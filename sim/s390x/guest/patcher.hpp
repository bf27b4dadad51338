// Replaces the instructions that QEMU lacks with jumps to trampolines.
#pragma once

#include <cstdint>

namespace nnpa::s390x::guest {

/// Patches the code of an ELF file that is mapped `bias` bytes above the addresses that it names. None of
/// that code may be running on another thread.
void patch_file(const char* path, std::uint64_t bias);

}  // namespace nnpa::s390x::guest
