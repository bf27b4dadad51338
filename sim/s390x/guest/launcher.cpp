// The way into a static program: QEMU starts this file in its place, and it does the kernel's work of
// loading. Nobody relocates a file that is started so, which is why the guest part may have no relocations.
#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>

#include "client.hpp"
#include "patcher.hpp"
#include "system.hpp"

namespace nnpa::s390x::guest {
namespace {

class StaticProgram {
 public:
  explicit StaticProgram(const char* path) : file_(open_file(path, O_RDONLY)) {
    if (!file_.read_at(0, header_)) die("cannot read the program");
    reserve_addresses();
    for_each_segment([&](const Elf64_Phdr& segment) { load(segment); });
  }

  std::uint64_t bias() const { return bias_; }
  std::uint64_t entry() const { return bias_ + header_.e_entry; }

  /// Makes an entry of the auxiliary vector describe the program instead of the launcher.
  void correct(Elf64_auxv_t& entry) const {
    if (entry.a_type == AT_PHDR) entry.a_un.a_val = program_headers_;
    if (entry.a_type == AT_PHNUM) entry.a_un.a_val = header_.e_phnum;
    if (entry.a_type == AT_ENTRY) entry.a_un.a_val = this->entry();
    if (entry.a_type == AT_HWCAP) entry.a_un.a_val |= HWCAP_S390_NNPA;
  }

 private:
  template <typename Visit>
  void for_each_segment(Visit visit) const {
    for (std::uint64_t i = 0; i < header_.e_phnum; ++i) {
      Elf64_Phdr segment{};
      if (!file_.read_at(header_.e_phoff + i * sizeof segment, segment)) die("the program is cut short");
      if (segment.p_type == PT_LOAD) visit(segment);
    }
  }

  void reserve_addresses() {
    std::uint64_t low = UINT64_MAX, high = 0;
    for_each_segment([&](const Elf64_Phdr& segment) {
      low = std::min(low, page_floor(segment.p_vaddr));
      high = std::max(high, page_ceil(segment.p_vaddr + segment.p_memsz));
    });
    const std::uint64_t wanted = header_.e_type == ET_EXEC ? low : 0;
    const std::uint64_t start = map(wanted, high - low, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS);
    if (start == 0 || (wanted != 0 && start != wanted)) die("the program's addresses are not free");
    bias_ = start - low;
  }

  void load(const Elf64_Phdr& segment) {
    constexpr int kFixed = MAP_PRIVATE | MAP_FIXED, kWritable = PROT_READ | PROT_WRITE;
    const std::uint64_t start = bias_ + segment.p_vaddr, first_page = page_floor(start);
    const std::uint64_t file_end = start + segment.p_filesz, end = page_ceil(start + segment.p_memsz);
    // The reserved pages are zeros, and so serve for what the file does not hold.
    system_call(SYS_mprotect, first_page, end - first_page, kWritable);
    if (segment.p_filesz != 0) {
      if (map(first_page, file_end - first_page, kWritable, kFixed, file_.number(),
              page_floor(segment.p_offset)) == 0)
        die("cannot map the program");
      if (segment.p_memsz > segment.p_filesz)
        std::fill(pointer_to<char>(file_end), pointer_to<char>(page_ceil(file_end)), '\0');
    }
    const auto allows = [&](std::uint32_t flag, int access) {
      return (segment.p_flags & flag) != 0 ? access : 0;
    };
    system_call(SYS_mprotect, first_page, end - first_page,
                allows(PF_R, PROT_READ) | allows(PF_W, PROT_WRITE) | allows(PF_X, PROT_EXEC));
    if (header_.e_phoff - segment.p_offset < segment.p_filesz)
      program_headers_ = start + header_.e_phoff - segment.p_offset;
  }

  Descriptor file_;
  Elf64_Ehdr header_{};
  std::uint64_t bias_ = 0, program_headers_ = 0;
};

}  // namespace

/// The stack holds the argument count, the arguments, the environment and the auxiliary vector. Returns the
/// program's entry point.
extern "C" [[gnu::used]] std::uint64_t nnpa_guest_launch(std::uint64_t* stack) {
  char** const arguments = reinterpret_cast<char**>(stack + 1);
  char** variable = arguments + stack[0] + 1;
  const bool has_moved = attach(variable);
  while (*variable != nullptr) ++variable;

  const Path path = private_file(kProgramFile);
  const StaticProgram program(path.data());
  // The program looks for the auxiliary vector right after the environment, which may have become shorter.
  auto* target = reinterpret_cast<Elf64_auxv_t*>(variable + 1);
  const auto* source = reinterpret_cast<const Elf64_auxv_t*>(variable + (has_moved ? 2 : 1));
  for (bool is_last = false; !is_last; ++source, ++target) {
    Elf64_auxv_t entry = *source;
    program.correct(entry);
    if (entry.a_type == AT_EXECFN) entry.a_un.a_val = address_of(arguments[0]);
    is_last = entry.a_type == AT_NULL;
    *target = entry;
  }

  patch_file(path.data(), program.bias());
  tell(Topic::loaded);
  return program.entry();
}

// Register 14 would hold a function for atexit, if a dynamic linker had one.
asm(R"(
  .pushsection .text
  .globl _start
  .balign 8
_start:
  lgr %r2, %r15
  aghi %r15, -160
  brasl %r14, nnpa_guest_launch
  aghi %r15, 160
  lghi %r14, 0
  br %r2
  .popsection
)");

}  // namespace nnpa::s390x::guest
