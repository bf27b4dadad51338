# The part of `exec` that runs inside the s390x program. The host's compiler cannot build it, so it is a custom
# command, and is left out if there is no cross compiler.
find_program(NNPA_S390X_CXX s390x-linux-gnu-g++ DOC "The C++ compiler for s390x")
find_program(NNPA_S390X_READELF NAMES s390x-linux-gnu-readelf readelf)
add_custom_target(nnpa_guest ALL)
if(NOT NNPA_S390X_CXX)
  message(NOTICE "nnpa-sim: s390x-linux-gnu-g++ was not found, so this build cannot run 'nnpa-sim exec'.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB headers CONFIGURE_DEPENDS *.hpp ../protocol.hpp ${PROJECT_SOURCE_DIR}/firmware/isa/*.hpp)
set(includes -I${PROJECT_BINARY_DIR}/layers/nnpa_isa -I${PROJECT_BINARY_DIR}/layers/nnpa_s390x_internals)
# Trampolines save only the general registers, so no others may be used.
set(options -std=c++20 -O2 -march=z13 -mno-vx -msoft-float -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti
            -fno-stack-protector -U_FORTIFY_SOURCE -Wall -Wextra -Wno-missing-field-initializers)

set(guest ${PROJECT_BINARY_DIR}/share/nnpa-sim/s390x-guest)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/nnpa-sim)
add_custom_command(
  OUTPUT ${guest}
  # The loops of our own memset and strlen must not become calls of themselves.
  COMMAND ${NNPA_S390X_CXX} ${options} ${includes} $<$<BOOL:${NNPA_WERROR}>:-Werror>
          -fno-tree-loop-distribute-patterns -shared -nostdlib -s ${sources} -o ${guest}
          -Wl,-e,_start,-init,nnpa_guest_init,-Bsymbolic,-z,defs,-z,noexecstack
  COMMAND ${CMAKE_COMMAND} -DREADELF=${NNPA_S390X_READELF} -DGUEST=${guest}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/check_relocations.cmake
  DEPENDS ${sources} ${headers} check_relocations.cmake
  COMMENT "Cross-compiling the s390x guest part"
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(nnpa_guest_file DEPENDS ${guest})
add_dependencies(nnpa_guest nnpa_guest_file)

# This target is never built. It puts the sources in the compilation database, for clang-tidy.
if(CMAKE_EXPORT_COMPILE_COMMANDS)
  add_library(nnpa_guest_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_compile_options(nnpa_guest_sources PRIVATE --target=s390x-linux-gnu ${options} ${includes})
endif()
