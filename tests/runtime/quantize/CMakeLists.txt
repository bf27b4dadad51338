nnpa_test(quantize_test nnpa_studies nnpa_passes)
target_compile_definitions(quantize_test PRIVATE DEMO_MODEL="${PROJECT_SOURCE_DIR}/docs/examples/demo.onnx")
