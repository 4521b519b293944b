option(TOKENSTOP_LLAMA "Build the llama example, which needs llama.cpp" OFF)
option(TOKENSTOP_LLAMA_SERVER "Build the llama-server example, which needs cpp-httplib" OFF)

# tokenstop_example(NAME SOURCES [LIBRARY...]): the target example_NAME, which builds bin/NAME.
function(tokenstop_example name sources)
  add_executable(example_${name} ${sources})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE tokenstop_development CLI11::CLI11 ${ARGN})
endfunction()

foreach(folder replay demo harness bridge)
  add_subdirectory(${folder})
endforeach()

if(TOKENSTOP_LLAMA)
  find_package(llama REQUIRED)
  add_library(llama_library INTERFACE)
  target_link_libraries(llama_library INTERFACE llama nlohmann_json::nlohmann_json)
  # conda-forge's build brings a newer C++ runtime, which the rpath finds when the program starts.
  target_link_options(llama_library INTERFACE LINKER:-rpath,${LLAMA_LIB_DIR}
                      $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)
  add_subdirectory(llama)
endif()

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
  add_subdirectory(llama_server)
endif()

if(TOKENSTOP_LLAMA AND TOKENSTOP_LLAMA_SERVER)
  add_subdirectory(serve)
endif()
