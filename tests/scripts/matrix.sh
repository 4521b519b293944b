#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

oldest=$cache/libraries-oldest
newest=$cache/libraries-newest
set_up_tests
need_program g++
need_clang_runtime
need_to_link "libc++-dev libc++abi-dev" clang++ -stdlib=libc++
need_program x86_64-w64-mingw32-g++-posix g++-mingw-w64-x86-64-posix
need_program aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
conda_install "$oldest" fmt=9.1.0 nlohmann_json=3.11.2 || die "The matrix needs the oldest libraries."
conda_install "$newest" fmt=12.2.0 nlohmann_json=3.12.0 catch2=3.16.0 cli11=2.5.0 ||
  die "The matrix needs the newest libraries."

# suite NAME [CMAKE OPTION...]: the quick tests, in a build of their own.
suite() {
  echo "== $1"
  configure "$@" -DTOKENSTOP_WERROR=ON -DTOKENSTOP_SCENARIOS=1000
  build "$1" quick
  run_ctest "$1" -L quick
}

suite clang-c++20-asan-ubsan -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_STANDARD=20 \
  "-DCMAKE_CXX_FLAGS=-gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
# conda-forge's libraries need the newer C++ runtime that they bring.
suite gcc-c++23-newest-unsigned-char -DCMAKE_CXX_COMPILER=g++ -DCMAKE_CXX_STANDARD=23 \
  "-DCMAKE_PREFIX_PATH=$newest" -DCMAKE_CXX_FLAGS=-funsigned-char \
  "-DCMAKE_EXE_LINKER_FLAGS=-L$newest/lib -Wl,-rpath,$newest/lib"

echo "== other toolchains"
cmake -S "$root/tests/portability" -B "$root/.build/portability" "-DOLDEST=$oldest" "-DNEWEST=$newest" >/dev/null
run_ctest portability
