target_sources(graphloupe_runtime PRIVATE
  worker_catalog.cpp
)
