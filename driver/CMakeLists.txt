nnpa_layer(nnpa_driver PUBLIC nnpa_isa PRIVATE hwy::hwy TBB::tbb)
# Highway compiles this file once for each instruction set, by having it include itself.
target_include_directories(nnpa_driver PRIVATE .)
set_source_files_properties(row_codec.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_subdirectory(zdnn)
