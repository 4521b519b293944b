option(TOKENSTOP_UNITY "Compile the files of a suite together" ON)
tokenstop_need(Catch2 catchorg/Catch2 v3.16.0)
if(TARGET Catch2::Catch2WithMain)
  set(catch_main Catch2::Catch2WithMain)
else()
  add_library(catch2_main STATIC support/catch2_main.cpp)
  target_link_libraries(catch2_main PUBLIC Catch2::Catch2)
  set(catch_main catch2_main)
endif()

# Labels: `quick` tests run in every build, `llama` ones need a model, and the others are run only
# in the optimised build.
function(tokenstop_suite name label)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE replay_format ${catch_main})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${label})
  if(label STREQUAL quick)
    add_dependencies(quick ${name})
  endif()
endfunction()
add_custom_target(quick)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
tokenstop_suite(unit quick ${unit_sources})
tokenstop_suite(property quick property/reference_test.cpp property/invariants_test.cpp
                property/server_simulation_test.cpp)
tokenstop_suite(harness_test quick harness/false_alarm_test.cpp harness/report_test.cpp)
tokenstop_suite(exhaustive optimised property/exhaustive_test.cpp)
tokenstop_suite(memory optimised memory/allocation_test.cpp memory/limits_test.cpp
                memory/counting_allocator.cpp)
# Most of the time goes on the headers, which the files of one suite share.
set_target_properties(unit property harness_test PROPERTIES UNITY_BUILD ${TOKENSTOP_UNITY} UNITY_BUILD_BATCH_SIZE 6)
set(TOKENSTOP_SCENARIOS 100000 CACHE STRING "How many scenarios each right loop must pass")
target_compile_definitions(harness_test PRIVATE SCENARIOS=${TOKENSTOP_SCENARIOS})

add_executable(faults harness/faults.cpp)
target_link_libraries(faults PRIVATE replay_format CLI11::CLI11)
add_test(NAME faults COMMAND faults)
