# nnpa_dispatched(<target> <sources>...): these sources include themselves once for each instruction set.
function(nnpa_dispatched target)
  target_link_libraries(${target} PRIVATE hwy::hwy)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  # The register tiles are arrays of vectors, which SVE's sizeless types cannot form; NEON serves there.
  set(disabled "HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128")
  if(hwy_VERSION VERSION_GREATER_EQUAL 1.0.7)
    # These variants of AVX-512 add little that the kernels use, and each is another copy to compile and test.
    string(APPEND disabled "|HWY_AVX3_ZEN4|HWY_AVX3_SPR")
  endif()
  target_compile_definitions(${target} PRIVATE "HWY_DISABLED_TARGETS=(${disabled})")
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

nnpa_layer(nnpa_kernels PRIVATE TBB::tbb)
nnpa_dispatched(nnpa_kernels microkernel.cpp phased_plane.cpp quantize.cpp sparse_rows.cpp vector_math.cpp)
# These files leave their packing loops to the compiler's vectoriser.
set_source_files_properties(convolution.cpp gemm.cpp integer_gemm.cpp phased_plane.cpp pixel_rows.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# GCC interleaves independent chains of operations on x86 only if it is asked to.
set_source_files_properties(vector_math.cpp
                            PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
