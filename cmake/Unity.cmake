# With CMAKE_UNITY_BUILD, each folder compiles as one unit. Its files instantiate the same templates, so this takes a
# third of the time; the price is that file-local names must differ within a folder. Included once all targets exist.
foreach(target graphloupe_ir graphloupe_core graphloupe_runtime graphloupe_torch graphloupe_widgets graphloupe_app
               graphloupe-worker core_tests window_tests)
  if(NOT TARGET ${target})
    continue()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endforeach()
