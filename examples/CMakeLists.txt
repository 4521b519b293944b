add_library(replay_format STATIC replay/line_reader.cpp replay/play.cpp replay/recording.cpp
                                 replay/replay.cpp)
target_include_directories(replay_format INTERFACE .)
target_link_libraries(replay_format PUBLIC tokenstop_development nlohmann_json::nlohmann_json)

function(tokenstop_example name source)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE tokenstop_development CLI11::CLI11 ${ARGN})
endfunction()

tokenstop_example(demo demo/main.cpp replay_format)
target_compile_definitions(example_demo
                           PRIVATE RECORDINGS="${CMAKE_CURRENT_SOURCE_DIR}/demo/recordings.jsonl")
tokenstop_example(replay replay/main.cpp replay_format)
tokenstop_example(harness harness/main.cpp)
add_subdirectory(bridge)

option(TOKENSTOP_LLAMA "Build the llama example, which needs llama.cpp" OFF)
if(TOKENSTOP_LLAMA)
  find_package(llama REQUIRED)
  add_library(llama_library INTERFACE)
  target_link_libraries(llama_library INTERFACE llama nlohmann_json::nlohmann_json)
  # conda-forge's build brings a newer C++ runtime, which the rpath finds when the program starts.
  target_link_options(llama_library INTERFACE LINKER:-rpath,${LLAMA_LIB_DIR}
                      $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)
  tokenstop_example(llama llama/main.cpp llama_library)
endif()

option(TOKENSTOP_LLAMA_SERVER "Build the llama-server example, which needs cpp-httplib" OFF)
if(TOKENSTOP_LLAMA_SERVER)
  # Debian's build has a pkg-config file and no CMake package.
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(debian_httplib QUIET IMPORTED_TARGET GLOBAL cpp-httplib)
  endif()
  if(debian_httplib_FOUND)
    add_library(httplib::httplib ALIAS PkgConfig::debian_httplib)
  else()
    tokenstop_need(httplib yhirose/cpp-httplib v0.18.0)
  endif()
  add_library(http_client INTERFACE)
  target_link_libraries(http_client INTERFACE httplib::httplib nlohmann_json::nlohmann_json)
  tokenstop_example(llama-server llama_server/main.cpp http_client)
endif()
