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

engines_python=$cache/pytorch-2.13.0/bin/python
package_requirements=(nanobind==3.1.0 scikit-build-core==1.2.1)

# PyPI's torch for Linux brings gigabytes of CUDA libraries, and conda-forge has a CPU build.
set_up_engines() {
  local install=("$engines_python" -m pip install -q --root-user-action ignore)
  conda_install "${engines_python%/bin/*}" 'pytorch=2.13.0=cpu*' python=3.12 pip &&
    "${install[@]}" --no-deps -r "$root/tests/external/engines/requirements.txt" >&2 &&
    "${install[@]}" "${package_requirements[@]}" >&2 && return
  say "Skipped: PyTorch or the engines could not be installed."
  exit 77
}

need_python_headers() {
  need_program python3
  [[ -e $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ||
    apt_install python3-dev || die "Please install Python's headers."
}

# build_package PYTHON NAME OPTIMISATION: the Python package, in .build/NAME and on PYTHONPATH.
build_package() {
  want_library nlohmann-json3-dev nlohmann/json.hpp
  export PYTHONPATH=$root/.build/$2/site:$root/tests/python PYTHONDONTWRITEBYTECODE=1
  "$1" -m pip install -q --disable-pip-version-check --root-user-action ignore --no-build-isolation --no-deps \
    --upgrade --target "$root/.build/$2/site" -C "build-dir=$root/.build/$2/build" -C cmake.build-type=None \
    -C "cmake.define.CMAKE_CXX_FLAGS=$3" "$root/examples/python"
}
