nnpa_layer(nnpa_trace_formats PUBLIC nnpa_traces PRIVATE nlohmann_json::nlohmann_json)
