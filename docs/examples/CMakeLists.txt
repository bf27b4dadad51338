# Builds the examples against an installed nnpa-sim, as a project of your own would.
cmake_minimum_required(VERSION 3.25)
project(nnpa-examples LANGUAGES C CXX)

find_package(nnpa 0.1 REQUIRED COMPONENTS systemc)

add_executable(run_model run_model.cpp)
target_link_libraries(run_model PRIVATE nnpa::runtime)

add_executable(analyze_run analyze_run.cpp)
target_link_libraries(analyze_run PRIVATE nnpa::runtime)

add_executable(dense_layer dense_layer.c)
target_link_libraries(dense_layer PRIVATE nnpa::zdnn)

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE nnpa::systemc)
