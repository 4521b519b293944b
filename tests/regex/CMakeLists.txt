file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tokenstop_suite(regex quick ${sources})
find_package(Threads REQUIRED)
target_link_libraries(regex PRIVATE tokenstop::regex Threads::Threads)

add_executable(regex_worst_case EXCLUDE_FROM_ALL worst_case.cpp)
target_link_libraries(regex_worst_case PRIVATE tokenstop_development tokenstop::regex)
