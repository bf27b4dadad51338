nnpa_test(stacks_test nnpa_session)

add_test(NAME stacks_shared_cases COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider
                                          ${CMAKE_CURRENT_SOURCE_DIR}/test_onnx_mlir_cases.py)
set_tests_properties(stacks_shared_cases PROPERTIES ENVIRONMENT "NNPA_SIM=$<TARGET_FILE:nnpa-sim>")
nnpa_needs_shared(stacks_shared_cases models/tolerances.csv
                  "the index of the maintainers' reference models, which are not distributed")
