file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tokenstop_suite(memory optimised ${sources})
target_link_libraries(memory PRIVATE replay_format tokenstop::regex)
set_source_files_properties(counting_allocator.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
