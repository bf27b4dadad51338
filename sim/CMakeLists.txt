add_subdirectory(kernels)
add_subdirectory(datapath)
add_subdirectory(activity)
add_subdirectory(model)

find_package(tomlplusplus REQUIRED)
nnpa_layer(nnpa_sim PUBLIC nnpa_isa nnpa_traces nnpa_activity
           PRIVATE nnpa_firmware nnpa_datapath nnpa_model fmt::fmt tomlplusplus::tomlplusplus)
set_source_files_properties(simulator.cpp PROPERTIES COMPILE_DEFINITIONS NNPA_VERSION="${PROJECT_VERSION}")

# Each preset becomes a string literal. Editing one configures again.
foreach(preset z16 z17)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS presets/${preset}.toml)
  file(READ presets/${preset}.toml text)
  file(CONFIGURE OUTPUT presets/${preset}.toml.inc CONTENT "R\"toml(@text@)toml\"\n" @ONLY)
endforeach()
target_include_directories(nnpa_sim PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets)

add_subdirectory(systemc)
