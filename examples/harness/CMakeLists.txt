tokenstop_example(harness main.cpp)
