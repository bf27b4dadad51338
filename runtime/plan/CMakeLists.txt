nnpa_layer(nnpa_plan RECURSE PUBLIC nnpa_passes nnpa_driver nnpa_sim PRIVATE nnpa_kernels nlohmann_json::nlohmann_json)
