# Work that is far larger than the cache, in timing mode.
add_executable(decoder_token decoder_token.c)
target_link_libraries(decoder_token PRIVATE zdnn)
set_target_properties(decoder_token PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME large_work COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(large_work PROPERTIES ENVIRONMENT
                     "NNPA_SIM=$<TARGET_FILE:nnpa-sim>;DECODER_TOKEN=$<TARGET_FILE:decoder_token>;OPENBLAS_NUM_THREADS=1")
