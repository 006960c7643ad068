include(GNUInstallDirs)

# The libraries of others stay where the build found them.
set(programs graphloupe graphloupe-worker)
set(libraries graphloupe_ir graphloupe_core graphloupe_torch)
set_property(TARGET ${programs} ${libraries} PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
set_property(TARGET ${programs} ${libraries} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs} ${libraries} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)

install(FILES graphloupe.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES graphloupe-mime.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)
install(FILES ${PROJECT_SOURCE_DIR}/resources/logo.svg
  DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps RENAME graphloupe.svg)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/graphloupe)
