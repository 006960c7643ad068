target_sources(graphloupe_workflows PRIVATE
  chrome_trace.cpp
  profile_report.cpp
  profile_rows.cpp
)
