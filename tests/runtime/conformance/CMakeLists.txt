# The built command against independent answers: ONNX Runtime's, and those stored in ONNX's own tests.
function(conformance_test name)
  add_test(NAME ${name} COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider
                                ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "NNPA_SIM=${PROJECT_BINARY_DIR}/bin/nnpa-sim;NNPA_WORK_DIR=${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

conformance_test(operators)
conformance_test(damaged_nodes)
conformance_test(random_graphs)
conformance_test(random_graphs_compiled)
conformance_test(random_graphs_extreme)
conformance_test(nn_operators)
conformance_test(resize)
conformance_test(departures)
conformance_test(accumulation)
conformance_test(unknowns)
conformance_test(unknowns_shared)
nnpa_needs_shared(unknowns_shared models/exported "the maintainers' reference models, which are not distributed")
conformance_test(masks)
conformance_test(int8)
conformance_test(int8_shared)
nnpa_needs_shared(int8_shared models/exported "the maintainers' reference models, which are not distributed")
conformance_test(onnx_nodes --capture=no)
nnpa_needs_shared(onnx_nodes models/onnx-node-1.22.tar.xz
                  "unzip the wheel from 'pip download --no-deps onnx==1.22.0', then 'tar -caf FILE -C onnx/backend/test/data node'")
