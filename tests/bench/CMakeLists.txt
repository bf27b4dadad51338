add_executable(tiny_calls tiny_calls.cpp)
target_link_libraries(tiny_calls PRIVATE zdnn nnpa_driver nnpa_sim fmt::fmt)
set_target_properties(tiny_calls PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
