nnpa_test(sim_test nnpa_sim nnpa_model nnpa_driver Threads::Threads)
set_source_files_properties(manual_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS NNPA_DEVICE_PAGE="${PROJECT_SOURCE_DIR}/docs/device.md")
