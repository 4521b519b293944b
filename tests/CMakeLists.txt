# Labels: `quick` tests run in every build, `llama` ones need a model, `peer` ones also need a running
# llama-server, and `slow` ones are for a release. The rest take too long unless optimised, or count
# allocations: the main build runs them.
option(TOKENSTOP_SLOW "Add the exhaustive comparison and the test of the package" OFF)
option(TOKENSTOP_TEST_HARNESS "Add the tests of the harness, its bridge and the demo" ON)
option(TOKENSTOP_OPTIMISE "Optimise the tests that take longer to run than to compile" ON)
option(TOKENSTOP_UNITY "Compile the files of a suite together, as they share their headers" ON)
option(TOKENSTOP_FUZZ "Build the fuzz targets, which need clang" OFF)
option(TOKENSTOP_BENCH "Build the benchmark, which needs Google Benchmark and Hyperscan" OFF)
set(TOKENSTOP_SCENARIOS 4000 CACHE STRING "How many scenarios each right loop must pass")
set(TOKENSTOP_MUTANTS "" CACHE PATH "The folder of changed headers that `tests/run mutants` makes")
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
add_custom_target(quick)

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
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${TOKENSTOP_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  tokenstop_test(${name} ${label} ${name})
endfunction()

function(tokenstop_help_test example label)
  tokenstop_test(help:${example} ${label} example_${example} --help)
  set_tests_properties(help:${example} PROPERTIES PASS_REGULAR_EXPRESSION "Usage:|OPTIONS")
endfunction()

# Slowest first: Ninja and CTest start in this order, and a long job at the end leaves cores idle.
if(TOKENSTOP_TEST_HARNESS)
  add_subdirectory(harness)
  if(UNIX)
    add_subdirectory(bridge)
    tokenstop_test(examples quick bash ${CMAKE_CURRENT_SOURCE_DIR}/examples/programs_test.sh
                   ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PROJECT_SOURCE_DIR})
  endif()
  foreach(example bridge demo harness)
    tokenstop_help_test(${example} quick)
  endforeach()
endif()
if(UNIX)
  add_subdirectory(memory)
  tokenstop_test(python optimised bash ${CMAKE_CURRENT_SOURCE_DIR}/scripts/python.sh)
  set_tests_properties(python PROPERTIES SKIP_RETURN_CODE 77)
endif()
# The layers' tests, in few programs, as each costs the time that its headers take to compile.
function(tokenstop_layers name)
  list(TRANSFORM ARGN APPEND /*_test.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  tokenstop_suite(${name} quick ${sources})
endfunction()
tokenstop_layers(message message wire constraint reply)
target_link_libraries(message PRIVATE tokenstop::message)
tokenstop_layers(readers json model request examples)
target_link_libraries(readers PRIVATE replay_format)
tokenstop_layers(unit match stream batch family)
foreach(folder c property regex build/docs build/layers)
  add_subdirectory(${folder})
endforeach()

# For `tests/run tokenizers`.
add_executable(print_pieces EXCLUDE_FROM_ALL external/tokenizers/print_pieces.cpp)
target_link_libraries(print_pieces PRIVATE tokenstop_development tokenstop::checkpoint)

foreach(target property harness_test faults regex_worst_case example_bridge)
  if(TOKENSTOP_OPTIMISE AND TARGET ${target} AND NOT MSVC)
    target_compile_options(${target} PRIVATE -O1)
  endif()
endforeach()

file(GLOB case_files CONFIGURE_DEPENDS cases/*.jsonl ../examples/demo/*.jsonl)
foreach(file IN LISTS case_files)
  cmake_path(GET file STEM name)
  tokenstop_test(cases:${name} quick example_replay ${file})
endforeach()

tokenstop_help_test(replay quick)
if(UNIX)
  add_subdirectory(build/package)
endif()

if(TOKENSTOP_LLAMA AND TOKENSTOP_LLAMA_SERVER)
  add_subdirectory(external/llama)
endif()

if(TOKENSTOP_FUZZ)
  add_subdirectory(fuzz)
endif()

if(TOKENSTOP_MUTANTS)
  add_subdirectory(build/mutants)
endif()

if(TOKENSTOP_BENCH)
  add_subdirectory(bench)
endif()
