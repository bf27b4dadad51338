if(NNPA_INSTALL)
  add_test(NAME installation COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_installation.py)
  set_tests_properties(installation PROPERTIES ENVIRONMENT NNPA_BUILD=${PROJECT_BINARY_DIR})
endif()

# So that the linter covers the example too.
add_library(example_sources OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/examples/run_model.cpp)
target_link_libraries(example_sources PRIVATE nnpa::runtime)
