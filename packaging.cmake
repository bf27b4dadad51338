# What users link and install: the libraries with their headers, the CMake and pkg-config files, and the .deb.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Gives `target` the listed headers, as "nnpa/<header>", and all of ours that they include.
function(nnpa_public_headers target)
  set(include_root ${PROJECT_BINARY_DIR}/layers/${target})
  file(REMOVE_RECURSE ${include_root})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${include_root}>)
  set(pending ${ARGN})
  while(pending)
    list(POP_FRONT pending header)
    if(EXISTS ${include_root}/nnpa/${header})
      continue()
    endif()
    nnpa_link_header(${include_root} ${header})
    if(NNPA_INSTALL)
      cmake_path(GET header PARENT_PATH folder)
      install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nnpa/${folder})
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(STRINGS ${header} includes REGEX "^#include \"nnpa/")
    list(TRANSFORM includes REPLACE "^#include \"nnpa/([^\"]*)\".*" "\\1")
    list(APPEND pending ${includes})
  endwhile()
endfunction()

# nnpa_shared_library(<name> HEADERS <headers>... LAYERS <layers>...): libnnpa_<name>.so, linked as nnpa::<name>.
#
# It holds the whole of the named layers and what they need of the others, so that its users need none of our
# dependencies' development files.
function(nnpa_shared_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LAYERS")
  set(target nnpa_${name})
  list(TRANSFORM arg_LAYERS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} SHARED ${objects})
  add_library(nnpa::${name} ALIAS ${target})
  target_link_libraries(${target} PRIVATE ${arg_LAYERS})
  target_compile_features(${target} INTERFACE cxx_std_20)
  nnpa_export_only(${target} ${PROJECT_SOURCE_DIR}/runtime/exports.map)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} LINKER_LANGUAGE CXX
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  nnpa_public_headers(${target} ${arg_HEADERS})
endfunction()

# The headers after each first line are released paths, which forward to the files' present places.
nnpa_shared_library(runtime
  HEADERS runtime/runtime.hpp
          runtime/session/compare.hpp runtime/session/inputs.hpp runtime/session/sweep.hpp
          runtime/session/tensor_files.hpp runtime/session/verify.hpp traces/trace_file.hpp
  LAYERS nnpa_studies nnpa_data nnpa_session nnpa_graph nnpa_analysis nnpa_trace_formats nnpa_log nnpa_traces)
nnpa_shared_library(systemc
  HEADERS sim/systemc/accelerator.hpp sim/counters.hpp traces/formats/trace_file.hpp
          sim/config.hpp sim/host_work.hpp traces/trace_file.hpp
  LAYERS nnpa_accelerator nnpa_sim nnpa_settings nnpa_activity nnpa_isa nnpa_trace_formats nnpa_traces)
get_target_property(systemc_definitions PkgConfig::SystemC INTERFACE_COMPILE_DEFINITIONS)
target_compile_definitions(nnpa_systemc INTERFACE ${systemc_definitions})
target_link_libraries(nnpa_systemc INTERFACE $<BUILD_INTERFACE:PkgConfig::SystemC>)

if(NOT NNPA_INSTALL)
  return()
endif()

install(TARGETS nnpa-sim)
if(TARGET nnpa_onnxruntime)
  install(TARGETS nnpa_onnxruntime DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(NNPA_S390X_CXX)
  # The command looks for it in ../share from its own folder, as in the build tree.
  cmake_path(SET guest_folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/../share/nnpa-sim)
  install(FILES ${PROJECT_BINARY_DIR}/share/nnpa-sim/s390x-guest DESTINATION ${guest_folder})
endif()
install(TARGETS nnpa_runtime nnpa_systemc zdnn EXPORT nnpa INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY driver/zdnn/include/ TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN __pycache__ EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/nnpa)
install(EXPORT nnpa FILE nnpa-targets.cmake NAMESPACE nnpa:: DESTINATION ${package_folder})
file(CONFIGURE OUTPUT nnpa-config.cmake @ONLY CONTENT [=[
include(${CMAKE_CURRENT_LIST_DIR}/nnpa-targets.cmake)

# Only nnpa::systemc needs anything else: SystemC's development files.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(nnpa_SystemC QUIET IMPORTED_TARGET systemc)
endif()
if(nnpa_SystemC_FOUND)
  set_property(TARGET nnpa::systemc APPEND PROPERTY INTERFACE_LINK_LIBRARIES PkgConfig::nnpa_SystemC)
elseif(nnpa_FIND_REQUIRED_systemc)
  set(nnpa_FOUND FALSE)
  set(nnpa_NOT_FOUND_MESSAGE "nnpa::systemc needs SystemC, which pkg-config does not find")
endif()
]=])
write_basic_package_version_file(nnpa-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/nnpa-config.cmake ${PROJECT_BINARY_DIR}/nnpa-config-version.cmake
        DESTINATION ${package_folder})

# Paths are relative to the file, so that the installation can be moved.
function(nnpa_pkg_config name library version description)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "REQUIRES;CFLAGS" "")
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(CONFIGURE OUTPUT ${name}.pc @ONLY CONTENT [=[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@to_headers@

Name: @name@
Description: @description@
Version: @version@
Requires: @arg_REQUIRES@
Cflags: -I${includedir} @arg_CFLAGS@
Libs: -L${libdir} -l@library@
]=])
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

nnpa_pkg_config(nnpa nnpa_runtime ${PROJECT_VERSION} "Runs ONNX models on a simulated NNPA accelerator")
nnpa_pkg_config(nnpa-systemc nnpa_systemc ${PROJECT_VERSION} "The NNPA accelerator as a SystemC module"
                REQUIRES systemc CFLAGS -D${systemc_definitions})
nnpa_pkg_config(zdnn zdnn 1.2.0 "The zDNN interface, on a simulated NNPA accelerator")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The nnpa-sim project")
  set(CPACK_PACKAGE_DESCRIPTION "An independent model of the accelerator in IBM's Telum processors.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "qemu-user, libc6-s390x-cross, libstdc++6-s390x-cross")
  include(CPack)
endif()
