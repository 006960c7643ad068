target_sources(graphloupe_edit PRIVATE
  attributes.cpp
  constants.cpp
  declared_types.cpp
  edit.cpp
  edits.cpp
  entry.cpp
  extract.cpp
  fragment.cpp
  fresh_names.cpp
  graph_copy.cpp
  history.cpp
  names.cpp
  node_patterns.cpp
  nodes.cpp
  paste.cpp
  rewriter.cpp
  selectors.cpp
  signature.cpp
  values.cpp
  wildcards.cpp
  wiring.cpp
)

graphloupe_add_folders()
