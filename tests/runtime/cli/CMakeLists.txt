# The command line, as a user runs it. One test for each file, so that they run side by side.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "cli_" name ${name})
  add_test(NAME ${name} COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "NNPA_SIM=$<TARGET_FILE:nnpa-sim>;OPENBLAS_NUM_THREADS=1")
  if(name MATCHES "^cli_shared_")
    nnpa_needs_shared(${name} models/tolerances.csv
                      "the index of the maintainers' reference models, which are not distributed")
  endif()
endforeach()
