nnpa_layer(nnpa_onnx PUBLIC nnpa_graph)
