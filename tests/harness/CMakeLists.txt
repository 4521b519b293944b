tokenstop_suite(harness_test quick false_alarm_test.cpp report_test.cpp)
target_compile_definitions(harness_test PRIVATE SCENARIOS=${TOKENSTOP_SCENARIOS})
target_link_libraries(harness_test PRIVATE replay_format)

add_executable(faults faults.cpp)
target_link_libraries(faults PRIVATE replay_format CLI11::CLI11)
tokenstop_test(faults optimised faults)
