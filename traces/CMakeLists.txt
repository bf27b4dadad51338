nnpa_layer(nnpa_traces PRIVATE fmt::fmt)
