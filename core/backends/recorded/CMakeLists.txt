target_sources(graphloupe_backends PRIVATE
  recorded.cpp
)
