target_sources(graphloupe_widgets PRIVATE
  job.cpp
  plain_text.cpp
  short_name.cpp
  value_tip.cpp
)
