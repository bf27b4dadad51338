# Run with -DREADELF=<program> -DGUEST=<file>. One constant that holds a pointer is enough to fail it.
execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${READELF} --relocs ${GUEST}
                OUTPUT_VARIABLE relocations COMMAND_ERROR_IS_FATAL ANY)
if(relocations MATCHES "R_390_")
  file(REMOVE ${GUEST})
  message(FATAL_ERROR "The guest part launches static programs unrelocated, but has relocations:${relocations}")
endif()
