nnpa_layer(nnpa_session
  PUBLIC nnpa_graph nnpa_traces
  PRIVATE nnpa_onnx nnpa_execution nnpa_stacks nnpa_simulated_backend nnpa_kernels fmt::fmt
          nlohmann_json::nlohmann_json)
target_compile_definitions(nnpa_session PRIVATE NNPA_VERSION="${PROJECT_VERSION}")
