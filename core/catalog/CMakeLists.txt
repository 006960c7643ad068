target_sources(graphloupe_catalog PRIVATE
  catalog.cpp
)

graphloupe_add_folders()
