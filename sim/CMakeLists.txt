add_subdirectory(kernels)
add_subdirectory(datapath)
add_subdirectory(activity)
add_subdirectory(host)
add_subdirectory(settings)
add_subdirectory(memory)
add_subdirectory(model)

nnpa_layer(nnpa_sim PUBLIC nnpa_isa nnpa_traces nnpa_activity nnpa_settings
           PRIVATE nnpa_firmware nnpa_datapath nnpa_model fmt::fmt)
set_source_files_properties(simulator.cpp PROPERTIES COMPILE_DEFINITIONS NNPA_VERSION="${PROJECT_VERSION}")

add_subdirectory(staging)
add_subdirectory(systemc)
add_subdirectory(s390x)
