nnpa_layer(nnpa_studies
  PUBLIC nnpa_data
  PRIVATE nnpa_log nnpa_analysis nnpa_pages nnpa_onnx nnpa_ops nnpa_settings nnpa_kernels nnpa_sim
          nlohmann_json::nlohmann_json)
