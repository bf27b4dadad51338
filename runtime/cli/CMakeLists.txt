find_package(CLI11 REQUIRED)

nnpa_layer(nnpa_cli PUBLIC nnpa_studies PRIVATE nnpa_analysis CLI11::CLI11 fmt::fmt)

add_executable(nnpa-sim main/main.cpp)
target_link_libraries(nnpa-sim PRIVATE nnpa_cli)
