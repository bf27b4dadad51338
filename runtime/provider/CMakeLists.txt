nnpa_layer(nnpa_provider PUBLIC nnpa_session PRIVATE nnpa_trace_formats nlohmann_json::nlohmann_json)
add_subdirectory(plugin)
