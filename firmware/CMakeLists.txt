add_subdirectory(isa)
nnpa_layer(nnpa_firmware PUBLIC nnpa_isa)
