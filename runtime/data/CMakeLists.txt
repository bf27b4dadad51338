find_package(ZLIB REQUIRED)

nnpa_layer(nnpa_data PUBLIC nnpa_session PRIVATE nnpa_onnx nnpa_ops ZLIB::ZLIB)
