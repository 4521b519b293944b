# Each test here is one command line of some compiler, so this project has no language of its own.
cmake_minimum_required(VERSION 3.21)
project(portability NONE)
enable_testing()

cmake_path(SET include NORMALIZE ${PROJECT_SOURCE_DIR}/../../../include)
set(strict -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast -Werror
           -I${include})
set(oldest -DFMT_HEADER_ONLY -isystem ${OLDEST}/include)
set(newest -DFMT_HEADER_ONLY -isystem ${NEWEST}/include)
set(everything ${PROJECT_SOURCE_DIR}/everything.cpp)
set(two_units ${everything} ${PROJECT_SOURCE_DIR}/second_unit.cpp)

# build_and_run(NAME COMPILER ARGUMENT... [EMULATOR PROGRAM])
function(build_and_run name)
  cmake_parse_arguments(arg "" EMULATOR "" ${ARGN})
  add_test(NAME ${name}:build COMMAND ${arg_UNPARSED_ARGUMENTS} ${strict} -o ${name})
  add_test(NAME ${name}:run COMMAND ${arg_EMULATOR} ${PROJECT_BINARY_DIR}/${name})
  set_tests_properties(${name}:build PROPERTIES FIXTURES_SETUP ${name})
  set_tests_properties(${name}:run PROPERTIES FIXTURES_REQUIRED ${name})
endfunction()

build_and_run(libc++ clang++ -std=c++17 -stdlib=libc++ ${newest} ${two_units})
build_and_run(no-exceptions g++ -std=c++17 -fno-exceptions -fno-rtti ${oldest} ${two_units})
add_test(NAME no-exceptions:aborts
         COMMAND sh -c "./no-exceptions misuse 2>said; test $? = 134 && grep 'index 0 is empty' said")
set_tests_properties(no-exceptions:aborts PROPERTIES FIXTURES_REQUIRED no-exceptions)
build_and_run(tsan clang++ -std=c++17 -fsanitize=thread -pthread ${PROJECT_SOURCE_DIR}/threads.cpp
              -lpcre2-8)
set_tests_properties(tsan:run PROPERTIES ENVIRONMENT TSAN_OPTIONS=halt_on_error=1)

# 32 bits, and big-endian.
build_and_run(i686 i686-linux-gnu-g++ -std=c++17 -static ${oldest} ${two_units}
              EMULATOR qemu-i386)
build_and_run(s390x s390x-linux-gnu-g++ -std=c++17 -static ${oldest} ${two_units}
              EMULATOR qemu-s390x)

add_test(NAME aarch64-macos COMMAND ${ZIG} c++ -target aarch64-macos -std=c++17 ${strict} ${newest}
                                    -c ${everything} -o aarch64-macos.o)
add_test(NAME mingw COMMAND x86_64-w64-mingw32-g++-posix -std=c++17 ${strict} ${newest} -fsyntax-only
                            ${PROJECT_SOURCE_DIR}/after_windows_h.cpp)
add_test(NAME aarch64 COMMAND aarch64-linux-gnu-g++ -std=c++17 ${strict} ${oldest} -c ${everything}
                              -o aarch64.o)
find_program(nvcc nvcc)
if(nvcc)
  add_test(NAME nvcc COMMAND ${nvcc} -std=c++17 -Werror all-warnings -I${include} -c
                             ${PROJECT_SOURCE_DIR}/kernel.cu -o kernel.o)
endif()

file(GLOB_RECURSE headers RELATIVE ${include} CONFIGURE_DEPENDS ${include}/*.hpp)
foreach(header IN LISTS headers)
  # The core is given no path to any other library.
  set(libraries)
  if(header MATCHES "^(json|checkpoint|regex|format|testing|message|model|request|openai|anthropic|wire|constraint|reply)")
    set(libraries -isystem ${NEWEST}/include)
  endif()
  add_test(NAME alone:${header} COMMAND clang++ -std=c++17 ${strict} ${libraries} -fsyntax-only
                                        -include ${header} -x c++ /dev/null)
endforeach()
