nnpa_layer(nnpa_activity PUBLIC nnpa_traces)
