add_subdirectory(kernels)
add_subdirectory(datapath)
add_subdirectory(model)
nnpa_layer(nnpa_sim PUBLIC nnpa_isa nnpa_traces PRIVATE nnpa_firmware nnpa_datapath nnpa_model fmt::fmt)
