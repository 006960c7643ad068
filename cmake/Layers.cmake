# A folder of core/ as a target of its own, whose objects go into graphloupe_core. It builds only if it includes
# nothing but itself and the layers below it.
function(graphloupe_layer name)
  set(target graphloupe_${name})
  add_library(${target} OBJECT)
  graphloupe_product_target(${target})
  target_link_libraries(${target} PRIVATE core_libraries)
  target_link_libraries(graphloupe_core PRIVATE ${target})
  if(ARGN)
    target_precompile_headers(${target} REUSE_FROM graphloupe_base)
  endif()

  set(visible ${name})
  foreach(below IN LISTS ARGN)
    get_target_property(theirs graphloupe_${below} GRAPHLOUPE_VISIBLE_LAYERS)
    list(APPEND visible ${theirs})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set_target_properties(${target} PROPERTIES GRAPHLOUPE_VISIBLE_LAYERS "${visible}")
  list(JOIN visible "," pattern)
  add_custom_target(${target}_includes COMMENT "Checking the includes of core/${name}" VERBATIM
    COMMAND ${CMAKE_COMMAND} -D FOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${name} -D VISIBLE=${pattern}
            -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
  add_dependencies(graphloupe_core ${target}_includes)

  add_subdirectory(${name})
endfunction()
