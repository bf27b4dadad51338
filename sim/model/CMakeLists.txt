nnpa_layer(nnpa_model PUBLIC nnpa_firmware nnpa_traces PRIVATE nnpa_datapath)
