add_executable(parts parts.cpp)
target_link_libraries(parts PRIVATE tokenstop::format tokenstop::json tokenstop::testing)
add_library(catch2_part OBJECT catch2_part.cpp)
target_link_libraries(catch2_part PRIVATE tokenstop::catch2)
