target_sources(graphloupe_core PRIVATE
  provider.cpp
)
