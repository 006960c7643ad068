target_sources(graphloupe_edit PRIVATE
  bulk_edits.cpp
  command_text.cpp
  each_match.cpp
  merge.cpp
  pattern_renames.cpp
)
