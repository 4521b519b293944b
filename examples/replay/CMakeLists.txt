file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(replay_format STATIC ${sources})
set_target_properties(replay_format PROPERTIES UNITY_BUILD ON)  # they share their templates
target_include_directories(replay_format INTERFACE ..)
target_link_libraries(replay_format PUBLIC tokenstop_development tokenstop::checkpoint
                                           tokenstop::regex)

tokenstop_example(replay main.cpp replay_format)
