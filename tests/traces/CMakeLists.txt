nnpa_test(traces_test nnpa_analysis_internals nnpa_trace_formats_internals)

# The commands, the independent readers and the pages in a browser share their traces, and so one run.
add_test(NAME traces_commands COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(traces_commands PROPERTIES ENVIRONMENT "NNPA_SIM=$<TARGET_FILE:nnpa-sim>")
