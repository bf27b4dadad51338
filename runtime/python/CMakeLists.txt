find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# The package is importable from the build tree: PYTHONPATH=build/python.
set(package ${PROJECT_BINARY_DIR}/python/nnpa_sim)
file(MAKE_DIRECTORY ${package})
file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/nnpa_sim nnpa_sim/*.*)
foreach(file IN LISTS package_files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/nnpa_sim/${file} ${package}/${file} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${package}/lib SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/driver/zdnn/include ${package}/include SYMBOLIC)

pybind11_add_module(nnpa_python NO_EXTRAS native.cpp studies.cpp)
target_link_libraries(nnpa_python PRIVATE nnpa_studies nnpa_provider nnpa_trace_formats)
nnpa_export_only(nnpa_python ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(nnpa_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
