# One layout serves the archive, the .deb and `./dev install`. Programs and libraries keep to a folder of their own, so
# that under /usr or ~/.local no other program picks up our Qt or libstdc++.
set(home lib/graphloupe)

set(targets graphloupe graphloupe-worker graphloupe_core graphloupe_torch)
set_target_properties(${targets} PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/graphviz" INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
# RPATH, unlike RUNPATH, outranks an LD_LIBRARY_PATH that leads to another libtorch or Qt.
set_property(TARGET ${targets} APPEND PROPERTY LINK_OPTIONS $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)
install(TARGETS ${targets} RUNTIME DESTINATION ${home}/bin LIBRARY DESTINATION ${home}/lib)

file(CREATE_LINK ../${home}/bin/graphloupe ${CMAKE_CURRENT_BINARY_DIR}/graphloupe SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/graphloupe DESTINATION bin)
install(FILES qt.conf DESTINATION ${home}/bin)
install(FILES fonts.conf DESTINATION ${home}/fonts)

install(FILES graphloupe.desktop DESTINATION share/applications)
install(FILES graphloupe-mime.xml DESTINATION share/mime/packages)
install(FILES org.graphloupe.Graphloupe.metainfo.xml DESTINATION share/metainfo)
install(FILES ../resources/logo.svg DESTINATION share/icons/hicolor/scalable/apps RENAME graphloupe.svg)
install(FILES ../resources/examples/keyword_spotter.onnx DESTINATION share/graphloupe/examples)
install(DIRECTORY example/ DESTINATION share/graphloupe/examples/library)
install(FILES ../LICENSE DESTINATION share/doc/graphloupe RENAME copyright)
install(FILES ../CHANGELOG.md DESTINATION share/doc/graphloupe)
install(DIRECTORY ../docs DESTINATION share/doc/graphloupe)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(GraphloupeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES GraphloupeConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/GraphloupeConfigVersion.cmake
  DESTINATION lib/cmake/Graphloupe)

find_package(Python3 COMPONENTS Interpreter)
install(CODE "
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${Python3_EXECUTABLE}\" -B \"${CMAKE_CURRENT_SOURCE_DIR}/complete.py\"
    \"${QT6_INSTALL_PREFIX}\" \"\$ENV{DESTDIR}\${prefix}\")")

set(CPACK_GENERATOR TXZ DEB)
set(CPACK_PACKAGE_NAME graphloupe)
set(CPACK_PACKAGE_FILE_NAME graphloupe-${PROJECT_VERSION})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_SOURCE_DIR}/build)
set(CPACK_PACKAGE_CONTACT "The Graphloupe authors")
set(CPACK_THREADS 0)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fontconfig-config, libx11-data, xkb-data")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Opens ONNX, PyTorch, MindSpore and torch-MLIR graphs, draws them, steps
through them on the CPU, edits, compares and saves them.")
include(CPack)
