target_sources(graphloupe_widgets PRIVATE
  color_scale.cpp
  fitting_page.cpp
  histogram_page.cpp
  mosaic.cpp
  number_text.cpp
  picture_page.cpp
  scalar_page.cpp
  summary_header.cpp
  table_page.cpp
  tensor_page.cpp
  tensor_source.cpp
  tensor_view.cpp
  top_page.cpp
)
