# With NNPA_FUZZ the targets link libFuzzer (./dev fuzz). Without, they replay the seeds and the findings.
option(NNPA_FUZZ "Link the fuzz targets with libFuzzer" OFF)

add_custom_target(fuzzers)
add_library(fuzz_replay STATIC EXCLUDE_FROM_ALL replay.cpp)

function(nnpa_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE $<IF:$<BOOL:${NNPA_FUZZ}>,-fsanitize=fuzzer,fuzz_replay> ${ARGN})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

nnpa_fuzzer(onnx nnpa_onnx)
nnpa_fuzzer(trace nnpa_analysis)
nnpa_fuzzer(device_file nnpa_sim)
nnpa_fuzzer(parameter_block nnpa_sim)

# The two readers alone, to spare the fuzzing build the whole runtime.
nnpa_fuzzer(npy nnpa_graph PkgConfig::libzip ${UNISTRING_LIBRARY})
target_sources(fuzz_npy PRIVATE ${PROJECT_SOURCE_DIR}/runtime/data/npy.cpp ${PROJECT_SOURCE_DIR}/runtime/data/npz.cpp
                                ${PROJECT_SOURCE_DIR}/runtime/data/unicode.cpp)
target_include_directories(fuzz_npy PRIVATE ${PROJECT_BINARY_DIR}/layers/nnpa_data)

add_test(NAME fuzz_replay COMMAND ${NNPA_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py --replay ${PROJECT_BINARY_DIR})
