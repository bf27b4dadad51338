# The library that ONNX Runtime loads. It links nothing of ONNX Runtime, and is left out without its headers.
find_path(NNPA_ONNXRUNTIME_INCLUDE_DIR onnxruntime_ep_c_api.h HINTS ${NNPA_ONNXRUNTIME} ENV NNPA_ONNXRUNTIME
          PATH_SUFFIXES include include/onnxruntime include/onnxruntime/core/session onnxruntime
                        onnxruntime/core/session
          DOC "The folder with ONNX Runtime's C and C++ headers")
add_custom_target(nnpa_provider_library)
set(api_version 0)
if(EXISTS ${NNPA_ONNXRUNTIME_INCLUDE_DIR}/onnxruntime_c_api.h)
  file(STRINGS ${NNPA_ONNXRUNTIME_INCLUDE_DIR}/onnxruntime_c_api.h api_version REGEX "^#define ORT_API_VERSION ")
  string(REGEX MATCH "[0-9]+" api_version "${api_version}")
endif()
if(api_version LESS 24)
  unset(NNPA_ONNXRUNTIME_INCLUDE_DIR CACHE)
  message(STATUS "nnpa-sim: the ONNX Runtime provider is left out. To get it, set NNPA_ONNXRUNTIME to a folder with "
                 "the headers of ONNX Runtime 1.24 or later.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(nnpa_onnxruntime MODULE ${sources})
target_include_directories(nnpa_onnxruntime SYSTEM PRIVATE ${NNPA_ONNXRUNTIME_INCLUDE_DIR})
target_compile_definitions(nnpa_onnxruntime PRIVATE ORT_API_MANUAL_INIT)
target_link_libraries(nnpa_onnxruntime PRIVATE nnpa_provider)
nnpa_export_only(nnpa_onnxruntime ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(nnpa_provider_library nnpa_onnxruntime)
