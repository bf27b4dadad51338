nnpa_layer(nnpa_graph PUBLIC nnpa_isa)
