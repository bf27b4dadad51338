nnpa_layer(nnpa_systemc PUBLIC nnpa_sim PkgConfig::SystemC PRIVATE nnpa_firmware nnpa_model)
add_library(nnpa::systemc ALIAS nnpa_systemc)
