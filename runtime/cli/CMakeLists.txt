find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

nnpa_layer(nnpa_cli PUBLIC nnpa_studies PRIVATE nnpa_analysis nnpa_log CLI11::CLI11 fmt::fmt spdlog::spdlog)

add_executable(nnpa-sim main/main.cpp)
target_link_libraries(nnpa-sim PRIVATE nnpa_cli)
