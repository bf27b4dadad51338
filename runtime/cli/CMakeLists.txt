find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

nnpa_layer(nnpa_cli PUBLIC nnpa_studies
           PRIVATE nnpa_analysis nnpa_log nnpa_pages nnpa_s390x CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog)

# `zdnn-paths` looks for zDNN from the command's own folder, so the build tree has the headers as an installation does.
include(GNUInstallDirs)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/driver/zdnn/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
set_source_files_properties(zdnn_paths_command.cpp PROPERTIES COMPILE_DEFINITIONS
                            NNPA_INSTALL_LIBDIR="${CMAKE_INSTALL_LIBDIR}")

add_executable(nnpa-sim main/main.cpp)
target_link_libraries(nnpa-sim PRIVATE nnpa_cli)
add_dependencies(nnpa-sim nnpa_guest)
