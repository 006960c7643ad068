target_sources(graphloupe_workflows PRIVATE
  change_summary.cpp
  pass_verification.cpp
  rewrite.cpp
)
