#!/usr/bin/env bash
# Arguments, if any, go to ctest and choose among the toolchains of tests/build/portability.
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

oldest=$cache/libraries-with-fmt-9.1
newest=$cache/libraries-with-fmt-12.2
pcre2=$cache/pcre2-10.46
set_up_tests
need_program g++
need_clang_runtime
need_to_link "libc++-dev libc++abi-dev" clang++ -stdlib=libc++
need_program x86_64-w64-mingw32-g++-posix g++-mingw-w64-x86-64-posix
for processor in aarch64 i686 s390x; do
  need_program "$processor-linux-gnu-g++" "g++-$processor-linux-gnu"
done
need_program qemu-s390x qemu-user
python_with zig ziglang==0.15.2 || die "The matrix needs ziglang, to compile for macOS."
conda_install "$oldest" fmt=9.1.0 nlohmann_json=3.11.2 pcre2=10.42 ||
  die "The matrix needs the oldest libraries."
conda_install "$newest" fmt=12.2.0 nlohmann_json=3.12.0 catch2=3.16.0 cli11=2.5.0 pcre2=10.47 ||
  die "The matrix needs the newest libraries."
conda_install "$pcre2" pcre2=10.46 || die "The matrix needs PCRE2 10.46."

status=0
echo "== other toolchains"
cmake -S "$root/tests/build/portability" -B "$root/.build/portability" "-DOLDEST=$oldest" \
  "-DNEWEST=$newest" "-DZIG=$python_bin/python-zig" >/dev/null
run_ctest portability "$@" || status=1

if (($# == 0)); then
  echo "== ASan and UBSan, with the harness's own tests"
  "$root/tests/run" sanitize --all || status=1
  echo "== PCRE2 10.46, which Debian 13 has"
  configure pcre2 -DTOKENSTOP_WERROR=ON "-DTOKENSTOP_PCRE2_INCLUDE_DIR=$pcre2/include" \
    "-DTOKENSTOP_PCRE2_LIBRARY=$pcre2/lib/libpcre2-8.so"
  build pcre2 regex
  run_ctest pcre2 -R '^regex$' || status=1
  echo "== C++23, unsigned char and the newest libraries"
  # conda-forge's libraries need the newer C++ runtime that they bring.
  run_quick_tests newest -DCMAKE_CXX_COMPILER=g++ -DCMAKE_CXX_STANDARD=23 \
    "-DCMAKE_PREFIX_PATH=$newest" -DCMAKE_CXX_FLAGS=-funsigned-char \
    "-DCMAKE_EXE_LINKER_FLAGS=-L$newest/lib -Wl,-rpath,$newest/lib"
fi
exit "$status"
