add_test(NAME calibration COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(calibration PROPERTIES ENVIRONMENT "ZDNN_LIBRARY=$<TARGET_FILE:zdnn>;NNPA_SIM=$<TARGET_FILE:nnpa-sim>")
