# One program, as the pages instantiate the same templates.
file(GLOB pages CONFIGURE_DEPENDS ../../../README.md ../../../docs/*.md)
set(extract ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake)
add_custom_command(OUTPUT manual.cpp DEPENDS ${pages} ${extract} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=manual.cpp -P ${extract})
add_executable(manual manual.cpp)
target_link_libraries(manual PRIVATE replay_format)
tokenstop_test(manual optimised manual)
