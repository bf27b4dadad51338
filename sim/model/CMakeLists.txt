pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET GLOBAL systemc)
# The library was built as C++17, and its version check at link time has to be told so.
set_property(TARGET PkgConfig::SystemC APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS SC_CPLUSPLUS=201703L)

nnpa_layer(nnpa_model PUBLIC nnpa_firmware nnpa_activity nnpa_settings nnpa_memory
           PRIVATE nnpa_datapath PkgConfig::SystemC Threads::Threads)
