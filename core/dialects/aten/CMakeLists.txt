# libtorch's own package file would change the compiler flags of the whole project.
find_path(Torch_INCLUDE_DIR torch/csrc/jit/ir/ir.h REQUIRED)
find_library(Torch_CPU_LIBRARY torch_cpu REQUIRED)
find_library(Torch_C10_LIBRARY c10 REQUIRED)
add_library(libtorch INTERFACE IMPORTED GLOBAL)
target_include_directories(libtorch INTERFACE ${Torch_INCLUDE_DIR})
target_link_libraries(libtorch INTERFACE ${Torch_CPU_LIBRARY} ${Torch_C10_LIBRARY})

target_sources(graphloupe_dialects PRIVATE
  dialect.cpp
  effects.cpp
  exported_types.cpp
  torch_module.cpp
  vmap_expansion.cpp
  weights.cpp
)

graphloupe_add_folders()
