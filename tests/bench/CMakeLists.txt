find_package(benchmark REQUIRED)
find_library(hyperscan hs REQUIRED)
add_executable(bench main.cpp)
target_link_libraries(bench PRIVATE tokenstop_development tokenstop::regex tokenstop::message
                                    benchmark::benchmark ${hyperscan})

add_executable(bench_checkpoint checkpoint.cpp)
target_link_libraries(bench_checkpoint PRIVATE tokenstop_development tokenstop::checkpoint)
