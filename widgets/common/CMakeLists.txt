target_sources(graphloupe_widgets PRIVATE
  job.cpp
  plain_text.cpp
)
