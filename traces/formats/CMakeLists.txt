nnpa_layer(nnpa_trace_formats EXPOSE trace_file.hpp PUBLIC nnpa_traces PRIVATE nlohmann_json::nlohmann_json)
