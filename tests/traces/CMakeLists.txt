nnpa_test(traces_test nnpa_analysis)
