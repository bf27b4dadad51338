nnpa_layer(nnpa_isa)
