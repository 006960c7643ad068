target_sources(graphloupe_ir PRIVATE
  confinement.cpp
  display.cpp
  installation.cpp
  memory.cpp
  parent_pipes.cpp
  open_files.cpp
  shared_library.cpp
  source_file.cpp
  text_locale.cpp
)
target_link_libraries(graphloupe_ir PRIVATE ${CMAKE_DL_LIBS})

# With the rest of what needs Qt.
target_sources(graphloupe_core PRIVATE child_process.cpp)
