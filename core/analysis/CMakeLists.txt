target_sources(graphloupe_core PRIVATE
  slice_reader.cpp
  statistics.cpp
  tensor_query.cpp
  tensor_slice.cpp
)
