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
  enable_language(C) # its targets ask for C90, which fails if the tests enable C later
  find_package(llama REQUIRED)
  add_library(llama_library INTERFACE)
  target_link_libraries(llama_library INTERFACE llama nlohmann_json::nlohmann_json)
  # conda-forge's build brings a newer C++ runtime, which the rpath finds when the program starts.
  target_link_options(llama_library INTERFACE LINKER:-rpath,${LLAMA_LIB_DIR}
                      $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)
  add_subdirectory(llama)
endif()

if(TOKENSTOP_LLAMA_SERVER)
  # The header alone, as the package would link OpenSSL. Debian 12's is too old.
  find_path(TOKENSTOP_HTTPLIB_DIR httplib.h)
  if(TOKENSTOP_HTTPLIB_DIR)
    file(STRINGS ${TOKENSTOP_HTTPLIB_DIR}/httplib.h is_new_enough REGEX "is_connection_closed")
  endif()
  if(NOT is_new_enough)
    FetchContent_Declare(httplib GIT_REPOSITORY https://github.com/yhirose/cpp-httplib.git
                         GIT_TAG v0.43.2 GIT_SHALLOW ON SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(httplib)
    set(TOKENSTOP_HTTPLIB_DIR ${httplib_SOURCE_DIR})
  endif()
  find_package(Threads REQUIRED)
  add_library(http_client INTERFACE)
  target_include_directories(http_client SYSTEM INTERFACE ${TOKENSTOP_HTTPLIB_DIR})
  target_link_libraries(http_client INTERFACE Threads::Threads nlohmann_json::nlohmann_json)
  add_subdirectory(llama_server)
endif()

if(TOKENSTOP_LLAMA AND TOKENSTOP_LLAMA_SERVER)
  add_subdirectory(serve)
endif()
