if(TARGET Graphloupe::core)
  return()
endif()

get_filename_component(_graphloupe_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
set(_graphloupe_libraries "${_graphloupe_prefix}/lib/graphloupe/lib")

add_library(Graphloupe::core SHARED IMPORTED)
set_target_properties(Graphloupe::core PROPERTIES
  IMPORTED_LOCATION "${_graphloupe_libraries}/libgraphloupe_core.so"
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_INCLUDE_DIRECTORIES "${_graphloupe_prefix}/include/graphloupe")
# With the libstdc++ that the library was built for, since the compiler's own may be older.
file(GLOB _graphloupe_fmt "${_graphloupe_libraries}/libfmt.so.*")
target_link_libraries(Graphloupe::core INTERFACE ${_graphloupe_fmt} "${_graphloupe_libraries}/libstdc++.so.6")
