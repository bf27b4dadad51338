nnpa_layer(nnpa_accelerator PUBLIC nnpa_sim PkgConfig::SystemC PRIVATE nnpa_firmware nnpa_model)
