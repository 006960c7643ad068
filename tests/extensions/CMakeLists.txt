target_sources(extension_tests PRIVATE
  extensions_test.cpp
  main.cpp
  toy_back_end.cpp
  toy_format.cpp
  toy_pass.cpp
  ../app/window/driver.cpp
)
