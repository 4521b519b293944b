# A project outside finds only installed libraries, and not those that this build fetched.
set(with_parts 0)
if(fmt_FOUND AND nlohmann_json_FOUND AND Catch2_FOUND AND TOKENSTOP_PCRE2_LIBRARY)
  set(with_parts 1)
endif()
if(TOKENSTOP_SLOW)
  tokenstop_test(package slow ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER} bash
                 ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${PROJECT_SOURCE_DIR}
                 ${PROJECT_VERSION} ${with_parts})
  tokenstop_test(pip slow bash ${CMAKE_CURRENT_SOURCE_DIR}/pip_test.sh ${PROJECT_SOURCE_DIR})
  tokenstop_test(python_package slow bash ${CMAKE_CURRENT_SOURCE_DIR}/python_test.sh ${PROJECT_SOURCE_DIR})
endif()

tokenstop_test(setup optimised bash ${CMAKE_CURRENT_SOURCE_DIR}/setup_test.sh ${PROJECT_SOURCE_DIR})
