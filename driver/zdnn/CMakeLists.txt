file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(zdnn SHARED ${sources})
add_library(nnpa::zdnn ALIAS zdnn)
target_include_directories(zdnn PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(zdnn PRIVATE nnpa_driver nnpa_sim nnpa_kernels fmt::fmt TBB::tbb Threads::Threads)
target_compile_definitions(zdnn PRIVATE NNPA_VERSION="${PROJECT_VERSION}")
# Never unloaded: it leaves handlers for fork and exit behind.
target_link_options(zdnn PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(zdnn PROPERTIES SOVERSION 0 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
