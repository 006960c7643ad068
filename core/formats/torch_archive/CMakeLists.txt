target_sources(graphloupe_core PRIVATE
  archive_model.cpp
)
