# shellcheck shell=bash
# shellcheck source=.ci/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../.ci/setup.sh"

set_up_tests() {
  set_up_examples
  want_library catch2 catch2/catch.hpp catch2/catch_all.hpp
  need_program git
  need_program python3
  need_program pkg-config
}

set_up_bench() {
  want_library libbenchmark-dev benchmark/benchmark.h
  want_library libhyperscan-dev hs/hs.h
}

configure_suite() {
  set_up_tests
  configure tests "-DTOKENSTOP_WERROR=${TOKENSTOP_WERROR:-OFF}"
}

# run_ctest NAME [CTEST OPTION...]
run_ctest() {
  ctest --test-dir "$root/.build/$1" --parallel "$cores" --output-on-failure --no-tests=error "${@:2}"
}

# run_quick_tests NAME [CMAKE OPTION...]: in a build of their own.
run_quick_tests() {
  configure "$@" -DTOKENSTOP_WERROR=ON -DTOKENSTOP_SCENARIOS=300
  build "$1" quick
  run_ctest "$1" -L quick
}

# run_kinds 'KIND [ARGUMENT...]'...: runs each, even after a failure, and then sums up.
run_kinds() {
  local kind words start status outcome summary=() failures=0
  for kind in "$@"; do
    echo "==== $kind"
    start=$SECONDS status=0
    read -ra words <<<"$kind"
    "$root/tests/run" "${words[@]}" || status=$?
    case $status in
      0) outcome=passed ;;
      77) outcome=skipped ;;
      *) outcome=FAILED failures=$((failures + 1)) ;;
    esac
    summary+=("$kind" "$outcome" $((SECONDS - start)))
  done
  echo "==== summary"
  printf '%-12s%-8s%5d s\n' "${summary[@]}"
  ((failures == 0))
}

# need_to_link PACKAGES COMPILER [FLAG...]: for libraries that come apart from their compiler.
need_to_link() {
  local packages
  read -ra packages <<<"$1"
  shift
  printf '#include <string>\nint main() {}\n' | "$@" -x c++ - -o /dev/null &>/dev/null ||
    apt_install "${packages[@]}" || die "Please install ${packages[*]}, for: $*"
}

need_clang_runtime() {
  need_program clang++ clang
  need_to_link libclang-rt-dev clang++ -fsanitize=address,fuzzer-no-link
}

# What tests/llama/convert.py needs.
gguf_requirements=(gguf==0.19.0 'numpy>=2,<3')
export gguf_requirements
