// The way into a dynamic program: the dynamic linker's auditing interface, which rtld-audit(7) describes.
// LD_PRELOAD would not do, since a preloaded library's constructor runs after zDNN's.
#include <link.h>
#include <sys/auxv.h>

#include <utility>

#include "client.hpp"
#include "patcher.hpp"
#include "system.hpp"

namespace nnpa::s390x::guest {
namespace {

unsigned long (*real_getauxval)(unsigned long) = nullptr;

/// The C library has kept the hardware's capabilities since before this code was loaded.
unsigned long getauxval_with_nnpa(unsigned long type) {
  return real_getauxval(type) | (type == AT_HWCAP ? HWCAP_S390_NNPA : 0);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// The file's DT_INIT. An ordinary constructor would need a relocation.
void nnpa_guest_init(int /*argc*/, char** /*argv*/, char** environment) { attach(environment); }

/// Version 1 has all that is used here, and later linkers accept it.
unsigned la_version(unsigned /*version*/) { return 1; }

/// Runs when a file has been mapped and before its constructors, for dlopen too.
unsigned la_objopen(link_map* object, Lmid_t /*space*/, std::uintptr_t* /*cookie*/) {
  const std::string_view name = object->l_name;
  // The kernel's own object has no file.
  if (!name.starts_with("linux-vdso"))
    patch_file(name.empty() ? "/proc/self/exe" : name.data(), object->l_addr);
  return LA_FLG_BINDFROM | LA_FLG_BINDTO;
}

void la_activity(std::uintptr_t* /*cookie*/, unsigned activity) {
  static bool is_loaded = false;
  if (activity == LA_ACT_CONSISTENT && !std::exchange(is_loaded, true)) tell(Topic::loaded);
}

std::uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, std::uintptr_t* /*user*/,
                            std::uintptr_t* /*definer*/, unsigned* /*flags*/, const char* name) {
  if (std::string_view(name) != "getauxval") return symbol->st_value;
  // A second definition may be the program's own wrapper around the first.
  if (real_getauxval == nullptr) real_getauxval = pointer_to<unsigned long(unsigned long)>(symbol->st_value);
  const bool is_known = symbol->st_value == reinterpret_cast<std::uintptr_t>(real_getauxval);
  return is_known ? reinterpret_cast<std::uintptr_t>(getauxval_with_nnpa) : symbol->st_value;
}
}
#pragma GCC visibility pop

}  // namespace nnpa::s390x::guest
