find_package(Protobuf REQUIRED)

set(schema ${CMAKE_CURRENT_BINARY_DIR}/nnpa_onnx_schema.pb)
add_custom_command(OUTPUT ${schema}.cc ${schema}.h
  COMMAND protobuf::protoc --cpp_out=${CMAKE_CURRENT_BINARY_DIR} -I ${CMAKE_CURRENT_SOURCE_DIR} nnpa_onnx_schema.proto
  DEPENDS nnpa_onnx_schema.proto)
add_custom_target(nnpa_onnx_schema_sources DEPENDS ${schema}.cc ${schema}.h)
add_dependencies(nnpa_generated nnpa_onnx_schema_sources)

nnpa_layer(nnpa_onnx PUBLIC nnpa_graph PRIVATE protobuf::libprotobuf-lite)
add_dependencies(nnpa_onnx nnpa_onnx_schema_sources)
target_sources(nnpa_onnx PRIVATE ${schema}.cc)
target_include_directories(nnpa_onnx SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(nnpa_onnx PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
