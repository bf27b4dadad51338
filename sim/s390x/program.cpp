// Reads just enough of an ELF file to tell what it is, since QEMU's own refusals do not say.
#include "nnpa/sim/s390x/program.hpp"

#include <elf.h>
#include <endian.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <ranges>
#include <stdexcept>

#include "nnpa/sim/s390x/descriptor.hpp"

namespace nnpa::s390x {
namespace {

namespace fs = std::filesystem;

/// Where Debian's libc6-s390x-cross puts its libraries.
constexpr const char* kCrossRoot = "/usr/s390x-linux-gnu";

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

class ElfFile {
 public:
  explicit ElfFile(const fs::path& path) : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    read_at(0, header_);
  }

  bool is_s390x() const {
    return is_elf() && machine() == EM_S390 && header_.e_ident[EI_CLASS] == ELFCLASS64;
  }

  /// Throws unless the file is an s390x program. Returns the path of its dynamic linker, if it has one.
  std::string interpreter() const {
    if (!file_.is_open()) refuse("cannot be read");
    if (!is_s390x()) refuse(what_it_is_instead());
    const std::uint16_t type = be16toh(header_.e_type);
    if (type != ET_EXEC && type != ET_DYN) refuse("is an object file; link it into a program first");

    bool needs_libraries = false;
    for (std::uint64_t i = 0; i < be16toh(header_.e_phnum); ++i) {
      Elf64_Phdr segment{};
      if (!read_at(be64toh(header_.e_phoff) + i * sizeof segment, segment)) refuse("is cut short");
      if (be32toh(segment.p_type) == PT_INTERP) return text_at(be64toh(segment.p_offset));
      if (be32toh(segment.p_type) == PT_DYNAMIC) needs_libraries = names_a_library(be64toh(segment.p_offset));
    }
    if (needs_libraries || header_.e_entry == 0)
      refuse("is a library; run an s390x program that loads it, such as the model's driver or Python");
    return "";
  }

 private:
  template <typename T>
  bool read_at(std::uint64_t offset, T& value) const {
    return pread(file_.number(), &value, sizeof value, static_cast<off_t>(offset)) == sizeof value;
  }

  std::string text_at(std::uint64_t offset) const {
    std::array<char, 1024> text{};
    read_at(offset, text);
    return {text.data(), strnlen(text.data(), text.size())};
  }

  bool names_a_library(std::uint64_t offset) const {
    for (Elf64_Dyn entry{}; read_at(offset, entry) && entry.d_tag != DT_NULL; offset += sizeof entry) {
      if (be64toh(entry.d_tag) == DT_NEEDED) return true;
    }
    return false;
  }

  bool is_elf() const { return std::memcmp(header_.e_ident, ELFMAG, SELFMAG) == 0; }

  int machine() const {
    return header_.e_ident[EI_DATA] == ELFDATA2MSB ? be16toh(header_.e_machine) : le16toh(header_.e_machine);
  }

  std::string what_it_is_instead() const {
    if (std::memcmp(header_.e_ident, "#!", 2) == 0)
      return "is a script; name its s390x interpreter first, as in '--sysroot ROOT -- python3 SCRIPT'";
    if (!is_elf()) return "is not an s390x program, or any ELF file; a model file is for 'nnpa-sim run'";
    if (machine() == EM_S390) return "is a 31-bit program; compile it for 64-bit s390x";
    const std::string processor = machine() == EM_X86_64    ? "x86-64"
                                  : machine() == EM_AARCH64 ? "arm64"
                                                            : "another processor";
    return fmt::format(
        "is a program for {}, not for s390x. Compile it with s390x-linux-gnu-gcc, or link it with nnpa-sim's "
        "libzdnn and run it directly",
        processor);
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw std::runtime_error(fmt::format("'{}' {}", path_.string(), reason));
  }

  fs::path path_;
  Descriptor file_;
  Elf64_Ehdr header_{};
};

/// The host's own python3 must not hide an s390x one, so a file for another processor is the last resort.
fs::path locate(const std::string& name, const fs::path& sysroot) {
  const bool is_bare = name.find('/') == std::string::npos;
  std::vector<fs::path> files;
  for (const fs::path& place : is_bare ? along_search_path(name) : std::vector<fs::path>{name}) {
    if (!sysroot.empty() && place.is_absolute()) files.push_back(sysroot / place.relative_path());
    files.push_back(place);
  }
  std::erase_if(files, [](const fs::path& file) { return !is_file(file); });
  for (const fs::path& file : files) {
    if (ElfFile(file).is_s390x()) return file;
  }
  if (!files.empty()) return files.front();
  if (!is_bare) throw std::runtime_error(fmt::format("there is no program file '{}'", name));
  throw std::runtime_error(fmt::format("there is no program '{}' on the PATH{}", name,
                                       is_file(name) ? fmt::format("; did you mean './{}'?", name) : ""));
}

/// Python looks its own name up on the PATH to find its modules, and would come upon the host's. So a program
/// from the sysroot is told where it is.
std::string first_argument(const std::string& name, const fs::path& path, const fs::path& sysroot) {
  if (sysroot.empty() || name.find('/') != std::string::npos) return name;
  for (const fs::path& place : along_search_path(name)) {
    if (place.is_absolute() && path == sysroot / place.relative_path()) return place;
  }
  return name;
}

fs::path choose_sysroot(fs::path sysroot, const fs::path& interpreter) {
  const auto has_interpreter = [&](const fs::path& root) {
    return is_file(root / interpreter.relative_path());
  };
  if (sysroot.empty()) {
    // With Debian's multiarch, the host's own root has s390x libraries.
    if (interpreter.empty() || has_interpreter("/")) return "/";
    sysroot = kCrossRoot;
  }
  if (!interpreter.empty() && !has_interpreter(sysroot) && !has_interpreter("/")) {
    throw std::runtime_error(
        fmt::format("the program's dynamic linker, {}, is not under the root '{}'. Name a root with s390x "
                    "libraries, whose "
                    "links are relative, with --sysroot; or install libc6-s390x-cross, which is the default",
                    interpreter.string(), sysroot.string()));
  }
  return fs::absolute(sysroot);
}

}  // namespace

Program find_program(const std::string& name, const fs::path& sysroot) {
  if (std::error_code error; !sysroot.empty() && !fs::is_directory(sysroot, error))
    throw std::runtime_error(fmt::format("the sysroot '{}' is not a folder", sysroot.string()));
  const fs::path path = locate(name, sysroot);
  const std::string interpreter = ElfFile(path).interpreter();
  if (access(path.c_str(), X_OK) != 0)
    throw std::runtime_error(fmt::format("'{}' is not executable; use chmod +x", path.string()));
  return {fs::absolute(path), choose_sysroot(sysroot, interpreter), first_argument(name, path, sysroot),
          !interpreter.empty()};
}

std::vector<fs::path> along_search_path(const std::string& name) {
  const char* const variable = std::getenv("PATH");
  const std::string_view folders = variable != nullptr ? variable : "/usr/local/bin:/usr/bin:/bin";
  std::vector<fs::path> places;
  for (const auto folder : std::views::split(folders, ':'))
    places.push_back(fs::path(folder.begin(), folder.end()) / name);
  return places;
}

}  // namespace nnpa::s390x
