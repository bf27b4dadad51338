add_test(NAME release_files COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(release_files PROPERTIES ENVIRONMENT "NNPA_SIM=$<TARGET_FILE:nnpa-sim>")
