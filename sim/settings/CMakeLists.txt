find_package(tomlplusplus REQUIRED)
nnpa_layer(nnpa_settings PUBLIC nnpa_isa nnpa_host_work PRIVATE fmt::fmt tomlplusplus::tomlplusplus)

# Each preset becomes a string literal. Editing one configures again.
foreach(preset z16 z17)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../presets/${preset}.toml)
  file(READ ../presets/${preset}.toml text)
  file(CONFIGURE OUTPUT presets/${preset}.toml.inc CONTENT "R\"toml(@text@)toml\"\n" @ONLY)
endforeach()
target_include_directories(nnpa_settings PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/presets)
