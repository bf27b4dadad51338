nnpa_layer(nnpa_traces PRIVATE nlohmann_json::nlohmann_json)
add_subdirectory(log)
add_subdirectory(formats)
add_subdirectory(analysis)
