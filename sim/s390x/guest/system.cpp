// The calls that need more than their number, and the C functions that the compiler takes for granted.
#include "system.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

namespace nnpa::s390x::guest {

Descriptor open_file(const char* path, int flags) {
  return Descriptor(system_call(SYS_openat, AT_FDCWD, address_of(path), flags | O_CLOEXEC));
}

std::uint64_t map(std::uint64_t address, std::uint64_t bytes, int protection, int flags, long file,
                  std::uint64_t offset) {
  // On s390x, mmap takes a pointer to its six arguments.
  const std::array<std::uint64_t, 6> arguments{address,
                                               bytes,
                                               static_cast<std::uint64_t>(protection),
                                               static_cast<std::uint64_t>(flags),
                                               static_cast<std::uint64_t>(file),
                                               offset};
  const long result = system_call(SYS_mmap, address_of(&arguments));
  return result < 0 ? 0 : result;
}

bool map_if_free(std::uint64_t address, std::uint64_t bytes, int protection) {
  // QEMU 7 does not honour MAP_FIXED_NOREPLACE, but every version takes a hint.
  const std::uint64_t mapped = map(address, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS);
  if (mapped != 0 && mapped != address) system_call(SYS_munmap, mapped, bytes);
  return mapped != 0 && mapped == address;
}

void die(std::string_view first, std::string_view second) {
  const auto print = [](std::string_view text) {
    system_call(SYS_write, STDERR_FILENO, address_of(text.data()), text.size());
  };
  print("nnpa-sim: error: ");
  print(first);
  print(second);
  print("\n");
  for (;;) system_call(SYS_exit_group, 2);
}

}  // namespace nnpa::s390x::guest

extern "C" {

void* memset(void* target, int value, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; ++i) static_cast<char*>(target)[i] = static_cast<char>(value);
  return target;
}

void* memcpy(void* target, const void* source, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; ++i) static_cast<char*>(target)[i] = static_cast<const char*>(source)[i];
  return target;
}

int memcmp(const void* left, const void* right, std::size_t bytes) {
  int difference = 0;
  for (std::size_t i = 0; i < bytes && difference == 0; ++i)
    difference = static_cast<const unsigned char*>(left)[i] - static_cast<const unsigned char*>(right)[i];
  return difference;
}

std::size_t strlen(const char* text) {
  std::size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}
}
