find_package(benchmark REQUIRED)
find_library(hyperscan hs REQUIRED)
add_executable(bench main.cpp)
target_link_libraries(bench PRIVATE tokenstop_development tokenstop::regex benchmark::benchmark
                                    ${hyperscan})

file(GLOB checkpoint_source CONFIGURE_DEPENDS checkpoint.cpp)
if(checkpoint_source)
  add_executable(bench_checkpoint checkpoint.cpp)
  target_link_libraries(bench_checkpoint PRIVATE tokenstop_development tokenstop::checkpoint
                                                 benchmark::benchmark)
endif()
