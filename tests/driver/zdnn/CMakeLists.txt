nnpa_test(zdnn_test zdnn Threads::Threads)

add_executable(dense_layer ${PROJECT_SOURCE_DIR}/docs/examples/dense_layer.c)
target_link_libraries(dense_layer PRIVATE zdnn)

add_executable(zdnn_release_caller release/caller.c)
target_link_libraries(zdnn_release_caller PRIVATE zdnn)
set_target_properties(dense_layer zdnn_release_caller PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME zdnn_release_caller COMMAND zdnn_release_caller)

add_test(NAME zdnn_library COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(zdnn_library PROPERTIES ENVIRONMENT
                     "ZDNN_LIBRARY=$<TARGET_FILE:zdnn>;ZDNN_EXAMPLE=$<TARGET_FILE:dense_layer>")
