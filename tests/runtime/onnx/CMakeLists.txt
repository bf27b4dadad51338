nnpa_test(onnx_test nnpa_session)
target_compile_definitions(onnx_test PRIVATE DEMO_MODEL="${PROJECT_SOURCE_DIR}/docs/examples/demo.onnx")
