tokenstop_suite(presets quick presets_test.cpp)
