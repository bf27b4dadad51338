// System calls. The guest part cannot use a C library: it runs before the program's own is ready.
#pragma once

#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace nnpa::s390x::guest {

inline constexpr std::uint64_t kPageBytes = 4096;

constexpr std::uint64_t page_floor(std::uint64_t address) { return address & ~(kPageBytes - 1); }
constexpr std::uint64_t page_ceil(std::uint64_t address) { return page_floor(address + kPageBytes - 1); }

inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

template <typename T>
T* pointer_to(std::uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): addresses come from registers.
}

/// Returns the result, or an errno negated.
inline long system_call(long number, std::uint64_t a = 0, std::uint64_t b = 0, std::uint64_t c = 0,
                        std::uint64_t d = 0, std::uint64_t e = 0, std::uint64_t f = 0) {
  register long r1 asm("r1") = number;
  register std::uint64_t r2 asm("r2") = a, r3 asm("r3") = b, r4 asm("r4") = c;
  register std::uint64_t r5 asm("r5") = d, r6 asm("r6") = e, r7 asm("r7") = f;
  asm volatile("svc 0" : "+d"(r2) : "d"(r1), "d"(r3), "d"(r4), "d"(r5), "d"(r6), "d"(r7) : "memory");
  return static_cast<long>(r2);
}

inline std::uint64_t thread_id() { return system_call(SYS_gettid); }

/// Owns a file descriptor, or the negated errno of the call that failed to make one.
class Descriptor {
 public:
  explicit Descriptor(long number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) system_call(SYS_close, number_);
  }

  bool is_open() const { return number_ >= 0; }
  long number() const { return number_; }

  template <typename T>
  bool read_at(std::uint64_t offset, T& value) const {
    return system_call(SYS_pread64, number_, address_of(&value), sizeof value, offset) == sizeof value;
  }

 private:
  long number_;
};

Descriptor open_file(const char* path, int flags);

/// mmap. Returns zero if it fails.
std::uint64_t map(std::uint64_t address, std::uint64_t bytes, int protection, int flags, long file = -1,
                  std::uint64_t offset = 0);
/// Maps zeroed pages at exactly this address, unless something is there already.
bool map_if_free(std::uint64_t address, std::uint64_t bytes, int protection);

/// Prints both parts as one error message, and ends the process.
[[noreturn]] void die(std::string_view first, std::string_view second = {});

}  // namespace nnpa::s390x::guest
