target_sources(graphloupe_compare PRIVATE
  back_end.cpp
  candidate_pairs.cpp
  changes.cpp
  content_index.cpp
  error_measures.cpp
  fingerprints.cpp
  matching.cpp
  node_matcher.cpp
  numeric.cpp
  numeric_service.cpp
  other_inputs.cpp
  outputs.cpp
  report.cpp
  shared_inputs.cpp
  value_pairs.cpp
)
