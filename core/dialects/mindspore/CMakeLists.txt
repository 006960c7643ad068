target_sources(graphloupe_dialects PRIVATE
  dialect.cpp
  provider.cpp
  schemas.cpp
)

graphloupe_add_folders()
