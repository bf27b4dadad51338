nnpa_layer(nnpa_ops RECURSE PUBLIC nnpa_graph nnpa_host_work PRIVATE nnpa_kernels)

# KISS FFT's C++ form is one header, so nothing is linked.
find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)
target_include_directories(nnpa_ops SYSTEM PRIVATE ${KISSFFT_INCLUDE_DIR})

# Each <family>/<name>.cpp that defines register_<name>(Registry&) is called from a generated list:
# a static link would drop self-registering initialisers.
file(GLOB operator_files CONFIGURE_DEPENDS */*.cpp)
foreach(file IN LISTS operator_files)
  cmake_path(GET file STEM name)
  file(STRINGS ${file} registers REGEX "^void register_${name}\\(")
  if(registers)
    string(APPEND declarations "void register_${name}(Registry&);\n")
    string(APPEND calls "  register_${name}(registry);\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT register_all.cpp CONTENT [=[
namespace nnpa::ops {
class Registry;
@declarations@
void register_all([[maybe_unused]] Registry& registry) {
@calls@}
}  // namespace nnpa::ops
]=] @ONLY)
target_sources(nnpa_ops PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/register_all.cpp)

# The first honours `#pragma omp simd` and links nothing: -O2 alone leaves loops of unknown length scalar.
# The second lets a loop's branches become selects; nothing reads the floating-point flags.
target_compile_options(nnpa_ops PRIVATE -fopenmp-simd -fno-trapping-math)
