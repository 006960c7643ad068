target_sources(graphloupe_core PRIVATE
  blocking_run.cpp
  breakpoints.cpp
  client.cpp
  client.h
  conversation.cpp
  engine.cpp
  input_guesses.cpp
  inputs.cpp
  interpreter.cpp
  kernel.cpp
  map_tensors.cpp
  node_case.cpp
  program.cpp
  recompute.cpp
  reuse.cpp
  same_stored.cpp
  session.cpp
  session_views.cpp
  trace.cpp
  value_store.cpp
  worker_process.cpp
)

graphloupe_add_folders()
