target_sources(graphloupe_backends PRIVATE
  ort.cpp
)

graphloupe_add_folders()
