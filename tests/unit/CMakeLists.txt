file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tokenstop_suite(unit quick ${sources})
