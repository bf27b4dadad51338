nnpa_test(sim_test nnpa_sim nnpa_driver)
