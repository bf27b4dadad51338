find_package(spdlog REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(zdnn SHARED ${sources})
add_library(nnpa::zdnn ALIAS zdnn)
target_include_directories(zdnn PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(zdnn PRIVATE nnpa_driver nnpa_sim nnpa_trace_formats nnpa_kernels fmt::fmt spdlog::spdlog
                      TBB::tbb Threads::Threads)
target_compile_definitions(zdnn PRIVATE NNPA_VERSION="${PROJECT_VERSION}")
# A tail call would take the zDNN function out of the backtrace that ZDNN_STATUS_DIAG prints.
target_compile_options(zdnn PRIVATE -fno-optimize-sibling-calls)
nnpa_export_only(zdnn ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(zdnn PROPERTIES SOVERSION 0)
