# Models whose answers 16 bits would ruin, and look-alikes that must stay on the device.
add_test(NAME fragile_models COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(fragile_models PROPERTIES ENVIRONMENT "NNPA_SIM=$<TARGET_FILE:nnpa-sim>;OPENBLAS_NUM_THREADS=1")
