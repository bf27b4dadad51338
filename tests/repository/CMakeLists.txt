# Rules that every source file keeps, and that no linter knows.
add_test(NAME repository COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
