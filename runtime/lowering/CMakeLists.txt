nnpa_layer(nnpa_lowering RECURSE PUBLIC nnpa_passes nnpa_backend PRIVATE nnpa_kernels)
