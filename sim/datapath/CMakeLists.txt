nnpa_layer(nnpa_datapath PUBLIC nnpa_isa PRIVATE nnpa_kernels)
nnpa_dispatched(nnpa_datapath codec.cpp codes.cpp diagonal_convolution.cpp ordering.cpp rounded_sums.cpp
                row_product.cpp)
