nnpa_test(studies_test nnpa_studies)
