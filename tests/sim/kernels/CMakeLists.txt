nnpa_test(kernels_test nnpa_kernels)
