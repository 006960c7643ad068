target_sources(graphloupe_passes PRIVATE
  axis_tracker.cpp
  doubts.cpp
  node_mender.cpp
  patches.cpp
  planning.cpp
  reshapes.cpp
  set_dimension.cpp
  size_runs.cpp
)
