file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tokenstop_suite(readers quick ${sources})
target_link_libraries(readers PRIVATE replay_format)

# For `tests/run tokenizers`.
add_executable(print_pieces EXCLUDE_FROM_ALL ../tokenizers/print_pieces.cpp)
target_link_libraries(print_pieces PRIVATE tokenstop_development tokenstop::checkpoint)
