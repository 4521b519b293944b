tokenstop_example(demo main.cpp replay_format)
target_compile_definitions(example_demo PRIVATE DEMO_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
