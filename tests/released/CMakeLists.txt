# Programs and replay files written against 1.0, which every later release must run. Nothing here
# is edited, unless it expects a result that docs/limits.md lists as corrected.
file(GLOB sources programs/*.cpp manual/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(released_${name} ${source})
  target_include_directories(released_${name} PRIVATE manual)
  target_link_libraries(released_${name} PRIVATE tokenstop::tokenstop fmt::fmt
                                                 nlohmann_json::nlohmann_json)
  tokenstop_test(released:${name} optimised released_${name})
endforeach()

file(GLOB case_files cases/*.jsonl)
foreach(file IN LISTS case_files)
  cmake_path(GET file STEM name)
  tokenstop_test(released:cases:${name} quick example_replay ${file})
endforeach()
