nnpa_layer(nnpa_simulated_backend PUBLIC nnpa_backend nnpa_sim PRIVATE nnpa_log fmt::fmt)
