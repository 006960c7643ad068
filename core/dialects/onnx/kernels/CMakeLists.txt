target_sources(graphloupe_runtime PRIVATE
  control_flow.cpp
  departures.cpp
  operator_kernel.cpp
  ort_session.cpp
  ort_values.cpp
  packed_weights.cpp
  providers.cpp
  scan.cpp
  structure_kernels.cpp
  wide_nodes.cpp
  widening.cpp
)

graphloupe_add_folders()
