target_sources(graphloupe_core PRIVATE
  kernel.cpp
)

graphloupe_add_folders()
