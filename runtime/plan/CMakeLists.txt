nnpa_layer(nnpa_plan RECURSE PUBLIC nnpa_lowering PRIVATE nnpa_log nlohmann_json::nlohmann_json)
