cmake_minimum_required(VERSION 3.25)
project(nnpa-sim VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Simulator, driver and ONNX runtime for the NNPA accelerator")

option(NNPA_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(NNPA_BUILD_PYTHON "Build the Python module" OFF)
option(NNPA_INSTALL "Have cmake --install install the command and the libraries" ${PROJECT_IS_TOP_LEVEL})
option(NNPA_WERROR "Treat compiler warnings as errors" OFF)
option(NNPA_VALUES_ONLY "Build only the kernels and the datapath, to test them on another processor" OFF)
set(NNPA_SHARED_DIR "" CACHE PATH "Folder of third-party models and test sets; the suites that need it run when set")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Contraction would make the device's bits depend on the instruction set.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    -fno-semantic-interposition $<$<BOOL:${NNPA_WERROR}>:-Werror>)

include(layers.cmake)

find_package(Threads REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

if(NNPA_VALUES_ONLY)
  enable_testing()
  foreach(folder firmware/isa sim/kernels sim/datapath tests)
    add_subdirectory(${folder})
  endforeach()
  return()
endif()

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Sources made at build time hang on this target, so that lint can have them without a full build.
add_custom_target(nnpa_generated)

add_subdirectory(firmware)
add_subdirectory(traces)
add_subdirectory(sim)
add_subdirectory(driver)
add_subdirectory(runtime)
include(packaging.cmake)
if(SKBUILD)
  include(runtime/python/wheel/wheel.cmake)
endif()

if(NNPA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
