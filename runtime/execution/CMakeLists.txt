nnpa_layer(nnpa_execution PUBLIC nnpa_plan PRIVATE nnpa_log)
target_compile_options(nnpa_execution PRIVATE -fopenmp-simd)
