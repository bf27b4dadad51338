nnpa_layer(nnpa_s390x EXPOSE exec.hpp PUBLIC nnpa_sim
           PRIVATE nnpa_staging nnpa_firmware nnpa_model nnpa_kernels fmt::fmt Threads::Threads)
set_source_files_properties(byte_order.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_subdirectory(guest)
