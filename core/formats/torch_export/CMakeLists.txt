target_sources(graphloupe_formats PRIVATE
  enumerators.cpp
  graph_builder.cpp
  notes.cpp
  signature.cpp
  sympy.cpp
  writing.cpp
)

graphloupe_add_folders()
