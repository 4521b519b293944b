file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tokenstop_suite(readers quick ${sources})
target_link_libraries(readers PRIVATE replay_format)
