if(NNPA_INSTALL)
  add_test(NAME installation COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_installation.py
           ${CMAKE_CURRENT_SOURCE_DIR}/test_released_api.py)
  set_tests_properties(installation PROPERTIES ENVIRONMENT NNPA_BUILD=${PROJECT_BINARY_DIR})
endif()

# So that the linter covers the examples too.
add_library(example_sources OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/examples/run_model.cpp
            ${PROJECT_SOURCE_DIR}/docs/examples/analyze_run.cpp)
target_link_libraries(example_sources PRIVATE nnpa::runtime)
# Each has a main of its own, so they cannot share a unity file.
set_target_properties(example_sources PROPERTIES UNITY_BUILD OFF)
