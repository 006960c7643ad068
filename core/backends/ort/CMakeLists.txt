target_sources(graphloupe_backends PRIVATE
  optimizers.cpp
  ort.cpp
)

graphloupe_add_folders()
