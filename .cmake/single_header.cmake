# usage: cmake -DOUTPUT=tokenstop.hpp -P single_header.cmake
# Writes the whole core as one file, in which each header follows those that it includes.
cmake_minimum_required(VERSION 3.21)

function(expand header result)
  set(${result} "" PARENT_SCOPE)
  get_property(done GLOBAL PROPERTY expanded)
  if(header IN_LIST done)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY expanded "${header}")

  file(READ "${include_dir}/${header}" text)
  string(REGEX REPLACE "#pragma once\n+" "" text "${text}")
  string(REGEX MATCHALL "#include \"[^\"]+\"[^\n]*\n" includes "${text}")
  set(before "")
  foreach(line IN LISTS includes)
    string(REGEX MATCH "\"([^\"]+)\"" quoted "${line}")
    cmake_path(REPLACE_FILENAME header "${CMAKE_MATCH_1}" OUTPUT_VARIABLE included)
    cmake_path(NORMAL_PATH included)
    expand("${included}" included_text)
    string(APPEND before "${included_text}")
    string(REPLACE "${line}" "" text "${text}")
  endforeach()
  string(REGEX REPLACE "\n\n\n+" "\n\n" text "${text}")
  set(${result} "${before}\n// ---- ${header} ----\n\n${text}" PARENT_SCOPE)
endfunction()

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
set(include_dir "${root}/include")
expand(tokenstop/tokenstop.hpp core)
file(READ "${root}/LICENSE" license)
file(WRITE "${OUTPUT}" "// The core of tokenstop in one file, generated from include/tokenstop.\n\n"
                       "/*\n${license}*/\n\n#pragma once\n" "${core}")
