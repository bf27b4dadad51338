# The command line, as a user runs it. One test for each file, so that they run side by side.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
if(NOT NNPA_SHARED_DIR)
  list(FILTER scripts EXCLUDE REGEX "test_shared_[a-z_]*\\.py$")
endif()
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "cli_" name ${name})
  add_test(NAME ${name} COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "NNPA_SIM=$<TARGET_FILE:nnpa-sim>;NNPA_SHARED_DIR=${NNPA_SHARED_DIR};OPENBLAS_NUM_THREADS=1")
endforeach()
