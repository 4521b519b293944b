# Programs and replay files written against 1.0 and, as *_1_1, against 1.1, which every later release
# must run. Nothing here is edited, unless it expects a result that docs/limits.md lists as corrected.
file(GLOB sources programs/*.cpp manual/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(released_${name} ${source})
  target_include_directories(released_${name} PRIVATE manual)
  target_link_libraries(released_${name} PRIVATE tokenstop::tokenstop fmt::fmt
                                                 nlohmann_json::nlohmann_json)
  tokenstop_test(released:${name} optimised released_${name})
endforeach()

target_link_libraries(released_manual_1_1 PRIVATE tokenstop::checkpoint tokenstop::regex)
# Today's manual may be writing a temporary folder of the same name.
set(temporary TMPDIR=${CMAKE_CURRENT_BINARY_DIR} TMP=${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(released:manual_1_1 PROPERTIES ENVIRONMENT "${temporary}")

file(GLOB case_files cases/*.jsonl)
foreach(file IN LISTS case_files)
  cmake_path(GET file STEM name)
  tokenstop_test(released:cases:${name} quick example_replay ${file})
endforeach()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(TOKENSTOP_TEST_HARNESS AND UNIX AND Python3_FOUND)
  tokenstop_test(released:python:generate_1_1 optimised ${Python3_EXECUTABLE} -B -W error
                 -c "__import__('generate_1_1').test_generate()")
  set(environment TOKENSTOP_BRIDGE=$<TARGET_FILE:example_bridge>
      PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/python:${PROJECT_SOURCE_DIR}/examples/bridge)
  set_tests_properties(released:python:generate_1_1 PROPERTIES ENVIRONMENT "${environment}")
endif()
