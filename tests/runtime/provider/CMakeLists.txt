nnpa_test(provider_test nnpa_provider)

if(NOT NNPA_BUILD_PYTHON)
  return()
endif()
if(NOT TARGET nnpa_onnxruntime)
  file(APPEND ${left_out_file} "  the provider's suites need no data, but ONNX Runtime's headers:\n"
                               "    install micromamba, or set NNPA_ONNXRUNTIME\n")
  return()
endif()

foreach(name sessions graphs shared_models onnx_nodes)
  add_test(NAME provider_${name}
           COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_provider_${name}.py)
  set_tests_properties(provider_${name} PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;NNPA_ONNXRUNTIME_INCLUDE_DIR=${NNPA_ONNXRUNTIME_INCLUDE_DIR};NNPA_SIM=$<TARGET_FILE:nnpa-sim>")
endforeach()
nnpa_needs_shared(provider_shared_models models/tolerances.csv
                  "the index of the maintainers' reference models, which are not distributed")
nnpa_needs_shared(provider_onnx_nodes models/onnx-node-1.22.tar.xz "as for onnx_nodes")

# So that the linter covers the example.
add_library(provider_example_source OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/examples/onnxruntime_provider.cpp)
target_include_directories(provider_example_source SYSTEM PRIVATE ${NNPA_ONNXRUNTIME_INCLUDE_DIR})
