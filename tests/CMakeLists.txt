# Labels: `quick` tests run in every build and `llama` ones need a model. The rest take too long, or
# count allocations, and so run only in the optimised build.
option(TOKENSTOP_UNITY "Compile the files of a suite together, as they share their headers" ON)
option(TOKENSTOP_FUZZ "Build the fuzz targets, which need clang" OFF)
option(TOKENSTOP_BENCH "Build the benchmark, which needs Google Benchmark and Hyperscan" OFF)
set(TOKENSTOP_SCENARIOS 100000 CACHE STRING "How many scenarios each right loop must pass")
set(TOKENSTOP_CHECKPOINT "" CACHE PATH "The real model's folder, with model.gguf in it")

tokenstop_need(Catch2 catchorg/Catch2 v3.16.0)
if(TARGET Catch2::Catch2WithMain)
  set(catch_main Catch2::Catch2WithMain)
else()
  add_library(catch2_main STATIC support/catch2_main.cpp)
  target_link_libraries(catch2_main PUBLIC Catch2::Catch2)
  set(catch_main catch2_main)
endif()

# Builds the programs that the `quick` tests run.
add_custom_target(quick DEPENDS example_demo example_replay example_harness)

function(tokenstop_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label})
  if(label STREQUAL "quick" AND TARGET ${ARGV2})
    add_dependencies(quick ${ARGV2})
  endif()
endfunction()

function(tokenstop_suite name label)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE tokenstop_development ${catch_main})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${TOKENSTOP_UNITY} UNITY_BUILD_BATCH_SIZE 4)
  tokenstop_test(${name} ${label} ${name})
endfunction()

set(tokenstop_unoptimised -O0)
foreach(folder released unit property memory readers presets regex harness bridge)
  add_subdirectory(${folder})
endforeach()

file(GLOB case_files CONFIGURE_DEPENDS cases/*.jsonl ../examples/demo/*.jsonl)
foreach(file IN LISTS case_files)
  cmake_path(GET file STEM name)
  tokenstop_test(cases:${name} quick example_replay ${file})
endforeach()

function(tokenstop_help_test example label)
  tokenstop_test(help:${example} ${label} example_${example} --help)
  set_tests_properties(help:${example} PROPERTIES PASS_REGULAR_EXPRESSION "Usage:|OPTIONS")
endfunction()
foreach(example demo replay harness)
  tokenstop_help_test(${example} quick)
endforeach()
tokenstop_test(examples quick bash ${CMAKE_CURRENT_SOURCE_DIR}/examples/programs_test.sh
               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PROJECT_SOURCE_DIR})

file(GLOB pages CONFIGURE_DEPENDS ../README.md ../docs/*.md)
foreach(page IN LISTS pages)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(STRINGS ${page} blocks REGEX "^```cpp")
  if(blocks)
    cmake_path(GET page STEM name)
    set(extract ${CMAKE_CURRENT_SOURCE_DIR}/docs/extract.cmake)
    add_custom_command(OUTPUT ${name}.cpp DEPENDS ${page} ${extract}
                       COMMAND ${CMAKE_COMMAND} -DPAGE=${page} -DOUTPUT=${name}.cpp -P ${extract})
    add_executable(docs_${name} ${name}.cpp)
    target_link_libraries(docs_${name} PRIVATE replay_format)
    target_compile_options(docs_${name} PRIVATE -O0)
    tokenstop_test(docs:${name} optimised docs_${name})
  endif()
endforeach()

# A project outside finds only installed libraries, and not those that this build fetched.
tokenstop_test(package optimised ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER} bash
               ${CMAKE_CURRENT_SOURCE_DIR}/package/package_test.sh ${PROJECT_SOURCE_DIR} ${PROJECT_VERSION}
               $<AND:$<BOOL:${fmt_FOUND}>,$<BOOL:${nlohmann_json_FOUND}>,$<BOOL:${Catch2_FOUND}>>)

if(TOKENSTOP_LLAMA AND TOKENSTOP_LLAMA_SERVER)
  add_subdirectory(llama)
endif()

if(TOKENSTOP_FUZZ)
  add_custom_target(fuzz_targets)
  foreach(name stream loop json replay)
    add_executable(fuzz_${name} fuzz/${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE replay_format)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzz_targets fuzz_${name})
  endforeach()
endif()

if(TOKENSTOP_BENCH)
  add_subdirectory(bench)
endif()
