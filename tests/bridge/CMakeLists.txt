find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(WARNING "The bridge is not tested, as that needs Python 3.10.")
  return()
endif()

function(tokenstop_bridge_test name label)
  tokenstop_test(bridge:${name} ${label} ${Python3_EXECUTABLE} -B -W error
                 ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set(environment TOKENSTOP_BRIDGE=$<TARGET_FILE:example_bridge>
                  PYTHONPATH=${PROJECT_SOURCE_DIR}/examples/bridge)
  set_tests_properties(bridge:${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

tokenstop_bridge_test(protocol quick)
tokenstop_bridge_test(python optimised)
tokenstop_bridge_test(parser optimised)
tokenstop_bridge_test(docs optimised)
if(TOKENSTOP_SLOW)
  tokenstop_bridge_test(faulty_parsers slow)
endif()
