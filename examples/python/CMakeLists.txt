# For pip, this folder is the project.
cmake_minimum_required(VERSION 3.21)
project(tokenstop_python LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(nlohmann_json QUIET)
if(NOT nlohmann_json_FOUND)
  include(FetchContent)
  FetchContent_Declare(json URL https://github.com/nlohmann/json/releases/download/v3.12.0/json.tar.xz)
  FetchContent_MakeAvailable(json)
endif()

nanobind_add_module(_core NOMINSIZE module.cpp)
# An sdist brings its own copy of the library.
set(library ${PROJECT_SOURCE_DIR})
if(NOT EXISTS ${library}/include)
  set(library ${PROJECT_SOURCE_DIR}/../..)
endif()
target_include_directories(_core PRIVATE ${library}/include)
target_link_libraries(_core PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(_core PRIVATE $<$<CXX_COMPILER_ID:MSVC>:/bigobj>)
install(TARGETS _core DESTINATION tokenstop)
install(FILES ${library}/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
