# nnpa_layer(<target> [RECURSE] [EXPOSE <headers>...] [PUBLIC <libraries>...] [PRIVATE <libraries>...])
#
# Makes a static library of the current folder's sources (and its subfolders' with RECURSE). Its headers
# are included as "nnpa/<folder>/<header>", through links that only its dependents can see, so an include
# that runs against the layers fails to build.
#
# With EXPOSE, dependents see those headers alone. Whoever needs the rest, such as the folder's unit tests,
# links <target>_internals.
function(nnpa_layer target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "RECURSE" "" "EXPOSE;PUBLIC;PRIVATE")
  set(glob GLOB)
  if(arg_RECURSE)
    set(glob GLOB_RECURSE)
  endif()
  file(${glob} sources CONFIGURE_DEPENDS *.cpp)
  file(${glob} headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.hpp)

  set(include_root ${PROJECT_BINARY_DIR}/layers/${target})
  file(REMOVE_RECURSE ${include_root} ${include_root}_internals)
  foreach(header IN LISTS headers)
    cmake_path(GET header FILENAME name)
    if(arg_EXPOSE AND NOT name IN_LIST arg_EXPOSE)
      nnpa_link_header(${include_root}_internals ${header})
    else()
      nnpa_link_header(${include_root} ${header})
    endif()
  endforeach()

  if(sources)
    add_library(${target} STATIC ${sources})
    set_property(GLOBAL APPEND PROPERTY NNPA_LAYERS ${target})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${include_root}>)
    target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  else()
    add_library(${target} INTERFACE)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${include_root}>)
    target_link_libraries(${target} INTERFACE ${arg_PUBLIC})
  endif()

  if(arg_EXPOSE)
    target_include_directories(${target} PRIVATE ${include_root}_internals)
    add_library(${target}_internals INTERFACE)
    target_include_directories(${target}_internals INTERFACE ${include_root}_internals)
    target_link_libraries(${target}_internals INTERFACE ${target})
  endif()
endfunction()

function(nnpa_link_header include_root header)
  cmake_path(GET header PARENT_PATH folder)
  file(MAKE_DIRECTORY ${include_root}/nnpa/${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${header} ${include_root}/nnpa/${header} SYMBOLIC)
endfunction()

# Limits a shared library's symbols to a version script's. It is never unloaded: it leaves threads and
# handlers for fork behind.
function(nnpa_export_only target script)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
endfunction()
