target_sources(graphloupe_core PRIVATE
  history.cpp
)
