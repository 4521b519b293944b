file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tokenstop_suite(message quick ${sources})
target_link_libraries(message PRIVATE tokenstop::message)
