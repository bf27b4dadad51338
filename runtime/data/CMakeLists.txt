# libzip's CMake package also asks for its command-line tools.
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
# These two have no package file of either kind.
find_library(CSV_LIBRARY csv REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

nnpa_layer(nnpa_data PUBLIC nnpa_session
           PRIVATE nnpa_onnx nnpa_ops nnpa_passes PkgConfig::libzip ${CSV_LIBRARY} ${UNISTRING_LIBRARY})
