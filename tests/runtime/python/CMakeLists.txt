if(NNPA_BUILD_PYTHON)
  add_test(NAME python_package COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  # The decoders are those of the command's tests.
  set_tests_properties(python_package PROPERTIES ENVIRONMENT
                       PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/../cli)
endif()
