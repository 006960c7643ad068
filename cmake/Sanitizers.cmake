# What the presets `asan` and `tsan` need beyond their flags. Included once all targets exist.

# It runs during the build, where libtorch's leaks would stop it.
target_compile_options(list_torch_operators PRIVATE -fno-sanitize=all)
target_link_options(list_torch_operators PRIVATE -fno-sanitize=all)
target_compile_options(graphloupe_torch PRIVATE -O0)

# A sanitizer's runtime is in the program, not in the libraries.
foreach(library graphloupe_core graphloupe_torch)
  target_link_options(${library} PRIVATE LINKER:-z,undefs)
endforeach()

if(GRAPHLOUPE_SANITIZER STREQUAL "address")
  get_target_property(layers graphloupe_catalog GRAPHLOUPE_VISIBLE_LAYERS)
  list(TRANSFORM layers PREPEND graphloupe_)
  foreach(library ${layers} graphloupe_layout graphloupe_workflows)
    target_compile_options(${library} PRIVATE
      -O1 -fsanitize=fuzzer-no-link -fsanitize-coverage-allowlist=${PROJECT_SOURCE_DIR}/tests/fuzz/coverage.txt)
  endforeach()
endif()
