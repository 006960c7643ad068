target_sources(graphloupe_formats PRIVATE
  attribute_codec.cpp
  binary.cpp
  metadata.cpp
  model_decoder.cpp
  model_encoder.cpp
  node_stream.cpp
  residue.cpp
  tensor_codec.cpp
  training_info.cpp
  types.cpp
  value_infos.cpp
)

graphloupe_add_folders()
