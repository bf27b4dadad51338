nnpa_layer(nnpa_passes RECURSE PUBLIC nnpa_ops PRIVATE nnpa_kernels)
target_compile_options(nnpa_passes PRIVATE -fopenmp-simd)
