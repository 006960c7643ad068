target_sources(graphloupe_core PRIVATE
  npy.cpp
  npz.cpp
  read.cpp
  safetensors.cpp
  value_proto.cpp
  write.cpp
)
