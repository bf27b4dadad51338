find_package(GTest REQUIRED)

add_custom_target(unit_tests)

# nnpa_test(<name> <libraries>...): one GoogleTest program from the current folder's sources.
function(nnpa_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  # GoogleTest's macros compile several times faster unoptimised, and the product's code does the work.
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # gtest_main goes first: SystemC also exports a main.
  target_link_libraries(${name} PRIVATE GTest::gmock_main ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(unit_tests ${name})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS unit)
endfunction()

# ./dev test ends by printing this file, which is empty if every suite can run.
set(left_out_file ${PROJECT_BINARY_DIR}/left-out.txt)
file(WRITE ${left_out_file} "")

if(NNPA_SHARED_DIR AND NOT IS_DIRECTORY "${NNPA_SHARED_DIR}")
  message(FATAL_ERROR "NNPA_SHARED_DIR is not a folder: ${NNPA_SHARED_DIR}")
endif()

# nnpa_needs_shared(<test> <path> <description>): the test reads third-party data, at <path> under
# NNPA_SHARED_DIR. If that is missing, the test is disabled and the user is told what it needs.
function(nnpa_needs_shared test path description)
  if(NNPA_SHARED_DIR AND EXISTS "${NNPA_SHARED_DIR}/${path}")
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT "NNPA_SHARED_DIR=${NNPA_SHARED_DIR}")
  else()
    set_tests_properties(${test} PROPERTIES DISABLED ON)
    file(APPEND ${left_out_file} "  ${test} needs DIR/${path}:\n    ${description}\n")
  endif()
endfunction()

# Every folder with a CMakeLists.txt is a suite of its own.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
if(NNPA_VALUES_ONLY)
  list(FILTER suites INCLUDE REGEX "/sim/(kernels|datapath)/CMakeLists.txt$")
endif()
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  if(NOT folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    add_subdirectory(${folder})
  endif()
endforeach()
