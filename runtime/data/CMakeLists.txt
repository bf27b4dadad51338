# libzip's CMake package also asks for its command-line tools.
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)

nnpa_layer(nnpa_data PUBLIC nnpa_session PRIVATE nnpa_onnx nnpa_ops PkgConfig::libzip)
