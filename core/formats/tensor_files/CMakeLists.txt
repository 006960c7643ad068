target_sources(graphloupe_formats PRIVATE
  checkpoints.cpp
  large_arrays.cpp
  npy.cpp
  npz.cpp
  pickle_parser.cpp
  pickle_values.cpp
  plain_files.cpp
  polygraphy.cpp
  read.cpp
  safetensors.cpp
  strided.cpp
  text_table.cpp
  torch_objects.cpp
  torch_save.cpp
  value_proto.cpp
  write.cpp
)
