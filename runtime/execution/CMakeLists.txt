nnpa_layer(nnpa_execution PUBLIC nnpa_plan PRIVATE nnpa_log)
