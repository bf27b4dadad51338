# The parts of the guest that make no system call are tested on the host too.
nnpa_test(s390x_guest_test nnpa_s390x_internals)
set(guest_sources decoder.cpp trampoline.cpp)
list(TRANSFORM guest_sources PREPEND ${PROJECT_SOURCE_DIR}/sim/s390x/guest/)
target_sources(s390x_guest_test PRIVATE ${guest_sources})
target_include_directories(s390x_guest_test PRIVATE ${PROJECT_SOURCE_DIR}/sim/s390x)

# The rest cross-compiles the programs in programs/, and runs them under `nnpa-sim exec`.
add_test(NAME exec COMMAND ${NNPA_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(exec PROPERTIES ENVIRONMENT "NNPA_SIM=$<TARGET_FILE:nnpa-sim>;OPENBLAS_NUM_THREADS=1")
if(NOT NNPA_S390X_CXX)
  set_tests_properties(exec PROPERTIES DISABLED ON)
  file(APPEND ${left_out_file} "  exec needs g++-s390x-linux-gnu and qemu-user\n")
endif()
