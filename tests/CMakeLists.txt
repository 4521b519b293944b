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

function(tokenstop_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label})
endfunction()

function(tokenstop_suite name label)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE tokenstop_development ${catch_main})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${TOKENSTOP_UNITY} UNITY_BUILD_BATCH_SIZE 4)
  tokenstop_test(${name} ${label} ${name})
endfunction()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
tokenstop_suite(unit quick ${unit_sources})
tokenstop_suite(readers quick readers/request_test.cpp readers/checkpoint_test.cpp
                readers/replay_test.cpp)
tokenstop_suite(property quick property/reference_test.cpp property/invariants_test.cpp
                property/server_simulation_test.cpp)
tokenstop_suite(harness_test quick harness/false_alarm_test.cpp harness/report_test.cpp)
target_compile_definitions(harness_test PRIVATE SCENARIOS=${TOKENSTOP_SCENARIOS})
tokenstop_suite(exhaustive optimised property/exhaustive_test.cpp)
set_tests_properties(exhaustive PROPERTIES COST 100)
tokenstop_suite(memory optimised memory/allocation_test.cpp memory/limits_test.cpp
                memory/counting_allocator.cpp)
set_source_files_properties(memory/counting_allocator.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(suite readers harness_test memory)
  target_link_libraries(${suite} PRIVATE replay_format)
endforeach()

add_executable(faults harness/faults.cpp)
target_link_libraries(faults PRIVATE replay_format CLI11::CLI11)
tokenstop_test(faults optimised faults)

file(GLOB case_files CONFIGURE_DEPENDS cases/*.jsonl ../examples/demo/*.jsonl)
foreach(file IN LISTS case_files)
  cmake_path(GET file STEM name)
  tokenstop_test(cases:${name} quick example_replay ${file})
endforeach()

foreach(name matcher stream batch)
  add_executable(program_${name} programs/${name}.cpp)
  target_link_libraries(program_${name} PRIVATE tokenstop::tokenstop)
  tokenstop_test(program:${name} optimised program_${name})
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
add_custom_target(quick DEPENDS unit readers property harness_test example_demo example_replay
                                example_harness)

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
  set(here ${CMAKE_CURRENT_SOURCE_DIR}/llama)
  tokenstop_suite(real_model llama llama/real_model_test.cpp)
  target_link_libraries(real_model PRIVATE llama_library http_client)
  target_include_directories(real_model PRIVATE ../examples)
  target_compile_definitions(real_model PRIVATE CHECKPOINT="${TOKENSTOP_CHECKPOINT}")
  tokenstop_test(llama_example llama bash ${here}/example_test.sh $<TARGET_FILE:example_llama>
                 $<TARGET_FILE:example_replay> ${TOKENSTOP_CHECKPOINT}/model.gguf)
  tokenstop_test(llama_server_harness llama bash ${here}/server_harness_test.sh
                 $<TARGET_FILE:example_llama-server> $<TARGET_FILE:example_replay>
                 ${PROJECT_SOURCE_DIR}/docs/harness.md)
  tokenstop_help_test(llama llama)
  tokenstop_help_test(llama-server llama)
  add_custom_target(llama_programs DEPENDS real_model example_llama example_llama-server example_replay)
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
  find_package(benchmark REQUIRED)
  find_library(hyperscan hs REQUIRED)
  add_executable(bench bench/main.cpp)
  target_link_libraries(bench PRIVATE tokenstop_development benchmark::benchmark ${hyperscan})
endif()
