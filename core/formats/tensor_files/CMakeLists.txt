target_sources(graphloupe_formats PRIVATE
  npy.cpp
  npz.cpp
  read.cpp
  safetensors.cpp
  value_proto.cpp
  write.cpp
)
