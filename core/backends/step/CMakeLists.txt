target_sources(graphloupe_backends PRIVATE
  step.cpp
)
