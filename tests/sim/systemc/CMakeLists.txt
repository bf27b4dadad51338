nnpa_test(systemc_test nnpa::systemc)

add_executable(platform ${PROJECT_SOURCE_DIR}/docs/examples/platform.cpp)
target_link_libraries(platform PRIVATE nnpa::systemc)
set_target_properties(platform PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME platform_example COMMAND platform)
set_tests_properties(platform_example PROPERTIES PASS_REGULAR_EXPRESSION "A B \\+ C = 14 25 20 31 after [1-9]")
