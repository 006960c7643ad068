target_sources(graphloupe_ir PRIVATE
  atomic_file.cpp
  confinement.cpp
  display.cpp
  installation.cpp
  interruptions.cpp
  memory.cpp
  open_files.cpp
  parent_pipes.cpp
  shared_library.cpp
  source_file.cpp
  text_locale.cpp
)
target_link_libraries(graphloupe_ir PRIVATE ${CMAKE_DL_LIBS})

# With the rest of what needs Qt.
target_sources(graphloupe_core PRIVATE child_process.cpp)
