nnpa_layer(nnpa_memory PUBLIC nnpa_firmware nnpa_settings nnpa_traces PRIVATE fmt::fmt)
