nnpa_layer(nnpa_staging PUBLIC nnpa_sim PRIVATE nnpa_firmware)
