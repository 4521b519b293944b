file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "exhaustive_test.cpp$")
tokenstop_suite(property quick ${sources})

if(TOKENSTOP_SLOW)
  tokenstop_suite(exhaustive slow exhaustive_test.cpp)
  target_compile_options(exhaustive PRIVATE -O2)
endif()
