nnpa_layer(nnpa_passes RECURSE PUBLIC nnpa_ops PRIVATE nnpa_kernels)
