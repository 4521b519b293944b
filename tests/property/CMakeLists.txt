file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "exhaustive_test.cpp$")
tokenstop_suite(property quick ${sources})

tokenstop_suite(exhaustive optimised exhaustive_test.cpp)
set_tests_properties(exhaustive PROPERTIES COST 100)
