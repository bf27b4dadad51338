nnpa_layer(nnpa_accelerator PUBLIC nnpa_sim PkgConfig::SystemC PRIVATE nnpa_staging nnpa_model)
