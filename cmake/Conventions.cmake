set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# libtorch has members named `slots`.
add_compile_definitions(QT_NO_KEYWORDS)
# ccache can only reuse a precompiled header that does not record when it was made.
add_compile_options("$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-Xclang -fno-pch-timestamp>")
add_link_options($<$<PLATFORM_ID:Linux>:LINKER:--as-needed> $<$<PLATFORM_ID:Linux>:LINKER:--no-undefined>)

# Other people's headers take ten times as long to compile as a file of ours, so every target precompiles them.
set(GRAPHLOUPE_STANDARD_HEADERS
  <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory> <mutex>
  <numeric> <optional> <random> <ranges> <set> <span> <string> <thread> <unordered_map> <unordered_set> <variant>
  <vector> <fmt/format.h> <fmt/ranges.h>)

function(graphloupe_product_target target)
  set_property(GLOBAL APPEND PROPERTY GRAPHLOUPE_PRODUCT_TARGETS ${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wall;-Wextra;-Wno-missing-field-initializers>")
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${GRAPHLOUPE_WERROR})
endfunction()

# A folder joins its parent's target by having a CMakeLists.txt that lists its sources.
function(graphloupe_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
