nnpa_layer(nnpa_kernels PRIVATE hwy::hwy TBB::tbb)
