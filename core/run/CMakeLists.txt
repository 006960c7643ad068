target_sources(graphloupe_run PRIVATE
  blocking_run.cpp
  breakpoints.cpp
  client.cpp
  conversation.cpp
  engine.cpp
  forced_sizes.cpp
  input_guesses.cpp
  input_sizes.cpp
  inputs.cpp
  interpreter.cpp
  kernel.cpp
  map_tensors.cpp
  open_sizes.cpp
  program.cpp
  recompute.cpp
  reuse.cpp
  same_stored.cpp
  session.cpp
  session_views.cpp
  trace.cpp
  value_store.cpp
  client.h
)

graphloupe_add_folders()
