tokenstop_suite(harness_test quick false_alarm_test.cpp markup_test.cpp report_test.cpp
                scenario_test.cpp)
target_compile_definitions(harness_test PRIVATE SCENARIOS=${TOKENSTOP_SCENARIOS})
target_link_libraries(harness_test PRIVATE replay_format)

add_executable(faults faults.cpp)
target_link_libraries(faults PRIVATE replay_format CLI11::CLI11)
tokenstop_test(faults optimised faults --seeds 2)

# It only has to compile, whichever other Catch2 is installed.
add_library(amalgamated_catch2 OBJECT amalgamated_catch2.cpp)
target_link_libraries(amalgamated_catch2 PRIVATE tokenstop_development)
