nnpa_test(memory_test nnpa_memory nnpa_sim)
