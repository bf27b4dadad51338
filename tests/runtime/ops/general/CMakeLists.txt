nnpa_test(general_ops_test nnpa_session nnpa_ops)
target_compile_definitions(general_ops_test PRIVATE OPERATORS_PAGE="${PROJECT_SOURCE_DIR}/docs/operators.md")
