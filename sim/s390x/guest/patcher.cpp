// Sweeps a file's code sections, and finds room for the trampolines.
#include "patcher.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <array>

#include "client.hpp"
#include "handlers.hpp"
#include "system.hpp"
#include "trampoline.hpp"

namespace nnpa::s390x::guest {
namespace {

constexpr int kAnyAccess = PROT_READ | PROT_WRITE | PROT_EXEC;

/// Maps `bytes` bytes where a jump from `site` can land whose last halfword is `low_half`. That halfword
/// fixes the address modulo 128 KiB. The one before it chooses a window from 1 to 3 GiB away, clear of the
/// heap and within reach of the rest of the section.
std::uint8_t* map_landing(const std::uint8_t* site, std::uint16_t low_half, std::uint64_t bytes) {
  constexpr std::int64_t kNearestWindow = 0x2000, kWindows = 0x4000;
  // The dynamic linker's lock protects this.
  static std::int64_t windows_tried = 0;
  const std::int64_t direction = address_of(site) > std::uint64_t{1} << 32 ? -1 : 1;
  for (std::int64_t attempt = 0; attempt < kWindows; ++attempt) {
    const std::int64_t high_half = direction * (kNearestWindow + windows_tried++ % kWindows);
    const std::uint64_t landing = address_of(site) + 2 * (high_half * 0x10000 + low_half);
    if (map_if_free(page_floor(landing), page_ceil(landing + bytes) - page_floor(landing), kAnyAccess))
      return pointer_to<std::uint8_t>(landing);
  }
  die("there is no free address for a trampoline within reach of the program's code");
}

class SectionPatcher {
 public:
  SectionPatcher(std::uint64_t address, std::uint64_t bytes)
      : begin_(pointer_to<std::uint8_t>(address)), end_(begin_ + bytes) {}

  /// Returns whether the section has general instructions of the z17.
  bool sweep() {
    bool has_z17_code = false;
    for (std::uint8_t* site = begin_; site < end_;) {
      std::uint8_t* const next = site + length_of(site);
      if (may_matter(site) && next < end_) {
        const Instruction instruction = decode(site);
        if (instruction.is_emulated()) patch(site, next, instruction);
        has_z17_code |= instruction.kind == Kind::z17;
      }
      site = next;
    }
    return has_z17_code;
  }

 private:
  void patch(std::uint8_t* site, const std::uint8_t* next, const Instruction& instruction) {
    const std::size_t length = next - site;
    std::uint8_t* const trampoline = length == 6 ? take_from_pool(site) : map_for_short_site(site, next);
    write_trampoline(trampoline, instruction, handler_for(instruction.kind), next);

    // The pages stay writable: they may hold data as well, and ELF sections do not say.
    const std::uint64_t first_page = page_floor(address_of(site));
    if (system_call(SYS_mprotect, first_page, page_ceil(address_of(next)) - first_page, kAnyAccess) != 0)
      die("the program's code cannot be made writable");
    write_jump(site, length, trampoline);
  }

  /// A jump has six bytes, and NNPA and STFLE have four. So the next instruction, which may be a branch
  /// target and must stay intact, lends its first halfword to the jump's distance.
  std::uint8_t* map_for_short_site(const std::uint8_t* site, const std::uint8_t* next) const {
    const bool next_becomes_a_jump = next + length_of(next) < end_ && decode(next).is_emulated();
    return map_landing(site, next_becomes_a_jump ? kJumpOpcode : next[0] << 8 | next[1], kMaxTrampolineBytes);
  }

  std::uint8_t* take_from_pool(const std::uint8_t* site) {
    constexpr std::size_t kPoolSize = 512;
    if (left_in_pool_ == 0) {
      pool_ = map_landing(site, 0, kPoolSize * kMaxTrampolineBytes);
      left_in_pool_ = kPoolSize;
    }
    return pool_ + --left_in_pool_ * kMaxTrampolineBytes;
  }

  std::uint8_t *begin_, *end_;
  std::uint8_t* pool_ = nullptr;
  std::size_t left_in_pool_ = 0;
};

/// Each entry of a procedure linkage table ends in a data word, which can look like an instruction.
bool is_linkage_table(const Descriptor& file, const Elf64_Shdr& names, const Elf64_Shdr& section) {
  std::array<char, 6> name{};
  file.read_at(names.sh_offset + section.sh_name, name);
  const std::string_view start(name.data(), name.size());
  return start.starts_with(".plt") || start.starts_with(".iplt");
}

}  // namespace

// Segments would not do in place of sections: they also hold constants, and NNPA's bytes are a likely weight.
void patch_file(const char* path, std::uint64_t bias) {
  const Descriptor file = open_file(path, O_RDONLY);
  Elf64_Ehdr header{};
  const auto read_section = [&](std::uint64_t index, Elf64_Shdr& section) {
    return index < header.e_shnum && file.read_at(header.e_shoff + index * sizeof section, section);
  };
  Elf64_Shdr names{};
  if (!file.read_at(0, header) || !read_section(header.e_shstrndx, names))
    return tell(Topic::no_sections, path);

  constexpr std::uint64_t kCode = SHF_ALLOC | SHF_EXECINSTR;
  bool has_z17_code = false;
  Elf64_Shdr section{};
  for (std::uint64_t i = 0; read_section(i, section); ++i) {
    if ((section.sh_flags & kCode) == kCode && !is_linkage_table(file, names, section))
      has_z17_code |= SectionPatcher(bias + section.sh_addr, section.sh_size).sweep();
  }
  if (has_z17_code) tell(Topic::z17_code, path);
}

}  // namespace nnpa::s390x::guest
