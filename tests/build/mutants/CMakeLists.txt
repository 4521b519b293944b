# `tests/run mutants` fills a folder for each program: a copy of include/, and its test's name.
file(GLOB copies CONFIGURE_DEPENDS ${TOKENSTOP_MUTANTS}/*)
foreach(copy IN LISTS copies)
  cmake_path(GET copy FILENAME name)
  file(STRINGS ${copy}/test test)
  if(test STREQUAL "c/c")
    add_executable(mutant_${name} ../../c/c_test.c ${copy}/include/tokenstop/c/tokenstop.cpp)
  else()
    add_executable(mutant_${name} ../../${test}_test.cpp)
  endif()
  target_include_directories(mutant_${name} BEFORE PRIVATE ${copy}/include
                                                           ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(mutant_${name} PRIVATE tokenstop_development tokenstop::message
                                               tokenstop::regex ${catch_main})
endforeach()
