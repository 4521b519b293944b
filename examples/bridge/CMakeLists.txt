if(NOT SKBUILD)
  tokenstop_example(bridge main.cpp tokenstop::json tokenstop::regex)
  return()
endif()

# For pip, this folder is the project.
cmake_minimum_required(VERSION 3.21)
project(tokenstop_harness LANGUAGES CXX)
add_subdirectory(../.. tokenstop)
include(../../.cmake/development.cmake)

# A wheel must need no library but the C++ runtime. Of PCRE2, the bridge uses only the header.
add_executable(example_bridge main.cpp)
set_target_properties(example_bridge PROPERTIES OUTPUT_NAME bridge)
target_link_libraries(example_bridge PRIVATE tokenstop::tokenstop tokenstop::json tokenstop::regex
                                             fmt::fmt-header-only CLI11::CLI11)
target_link_options(example_bridge PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
# Most of a check's time is the engine's, and more would only slow the install.
target_compile_options(example_bridge PRIVATE $<IF:$<CXX_COMPILER_ID:MSVC>,/bigobj$<SEMICOLON>/utf-8,-O1>)

# Only a package can say that it is typed, so the module becomes one.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME python)
file(TOUCH ${PROJECT_BINARY_DIR}/py.typed)
install(FILES tokenstop_harness.py DESTINATION tokenstop_harness RENAME __init__.py)
install(FILES ${PROJECT_BINARY_DIR}/py.typed DESTINATION tokenstop_harness)
install(FILES ../../LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
install(TARGETS example_bridge DESTINATION tokenstop_harness/bin)
