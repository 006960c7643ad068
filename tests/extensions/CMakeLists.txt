# A program of its own, since what it registers would show in every other test of the window.
add_executable(extension_tests
  extensions_test.cpp
  main.cpp
  toy_back_end.cpp
  toy_format.cpp
  toy_pass.cpp
  ../app/window/driver.cpp
)
target_link_libraries(extension_tests PRIVATE test_support graphloupe_app graphloupe_server Qt6::Test)
target_precompile_headers(extension_tests REUSE_FROM window_tests)
add_test(NAME extensions COMMAND extension_tests)
