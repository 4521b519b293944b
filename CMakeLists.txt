cmake_minimum_required(VERSION 3.21)

file(STRINGS include/tokenstop/base/version.hpp version REGEX "define TOKENSTOP_VERSION_")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(
  tokenstop
  VERSION ${version}
  DESCRIPTION "Stop- and EOS-aware token streaming"
  LANGUAGES CXX)

add_library(tokenstop INTERFACE)
add_library(tokenstop::tokenstop ALIAS tokenstop)
target_include_directories(tokenstop INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(tokenstop INTERFACE cxx_std_17)

set_property(GLOBAL PROPERTY tokenstop_include_dir ${PROJECT_SOURCE_DIR}/include)
include(.cmake/tokenstop-parts.cmake)

option(TOKENSTOP_INSTALL "Generate tokenstop's install rules" ${PROJECT_IS_TOP_LEVEL})
if(TOKENSTOP_INSTALL)
  include(.cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and the examples" ON)
  option(TOKENSTOP_C "Build the C library, for a program that does not use CMake" OFF)
  if(TOKENSTOP_C)
    _tokenstop_provide(c REQUIRED)
  endif()
  option(TOKENSTOP_EXAMPLES "Build the examples even without the tests" OFF)
  if(BUILD_TESTING OR TOKENSTOP_EXAMPLES)
    enable_language(C)
    include(.cmake/development.cmake)
    add_subdirectory(examples)
  endif()
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
