find_package(spdlog REQUIRED)

# It links the shared library, as a host does.
nnpa_test(log_test nnpa::runtime spdlog::spdlog)
target_compile_definitions(log_test PRIVATE NNPA_DEMO="${PROJECT_SOURCE_DIR}/docs/examples/demo.onnx")
