nnpa_test(driver_test nnpa_driver hwy::hwy)
