nnpa_test(plan_test nnpa_session nnpa_plan)
