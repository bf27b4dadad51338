find_package(spdlog REQUIRED)

nnpa_layer(nnpa_log PRIVATE spdlog::spdlog)
