# shellcheck shell=bash
# shellcheck source=.ci/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../.ci/setup.sh"

set_up_tests() {
  set_up_examples
  want_library catch2 catch2/catch.hpp catch2/catch_all.hpp
  need_program git
  need_program pkg-config
}

set_up_bench() {
  want_library libbenchmark-dev benchmark/benchmark.h
  want_library libhyperscan-dev hs/hs.h
}

configure_suite() {
  set_up_tests
  configure tests -DCMAKE_CXX_FLAGS=-O2
}

# run_ctest NAME [CTEST OPTION...]
run_ctest() {
  ctest --test-dir "$root/.build/$1" --parallel "$cores" --output-on-failure --no-tests=error "${@:2}"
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

# python_with NAME REQUIREMENT...: sets $python_bin to the bin folder of an environment with them.
python_with() {
  local venv=$cache/python-$1
  shift
  python_bin=$venv/bin
  [[ ! -e $venv/complete || $(<"$venv/complete") != "$*" ]] || return 0
  need_program python3
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || return
  python3 -m venv --clear "$venv" && "$python_bin/pip" install -q "$@" >&2 &&
    printf '%s\n' "$*" >"$venv/complete"
}

# The converter's needs, which mypy has too.
gguf_requirements=(gguf==0.19.0 'numpy>=2,<3')
export gguf_requirements
