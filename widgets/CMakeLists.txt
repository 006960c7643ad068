add_library(graphloupe_widgets STATIC)
graphloupe_product_target(graphloupe_widgets)
set_target_properties(graphloupe_widgets PROPERTIES AUTOMOC ON AUTORCC ON)
target_link_libraries(graphloupe_widgets PUBLIC graphloupe_core Qt6::Widgets Qt6::Svg)
target_precompile_headers(graphloupe_widgets PRIVATE ${GRAPHLOUPE_STANDARD_HEADERS} <QtWidgets> <nlohmann/json.hpp>)

graphloupe_add_folders()
