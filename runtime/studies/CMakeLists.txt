nnpa_layer(nnpa_studies RECURSE
  PUBLIC nnpa_data
  PRIVATE nnpa_log nnpa_analysis nnpa_pages nnpa_onnx nnpa_ops nnpa_passes nnpa_settings nnpa_kernels nnpa_sim
          fmt::fmt nlohmann_json::nlohmann_json)
