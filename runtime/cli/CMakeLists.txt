find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

nnpa_layer(nnpa_cli PUBLIC nnpa_studies
           PRIVATE nnpa_analysis nnpa_log nnpa_pages nnpa_s390x CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog)

add_executable(nnpa-sim main/main.cpp)
target_link_libraries(nnpa-sim PRIVATE nnpa_cli)
add_dependencies(nnpa-sim nnpa_guest)
