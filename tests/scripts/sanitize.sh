#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# The tests of the harness and of the demo would double the time.
case ${1:-} in
  '') test_harness=OFF ;;
  --all) test_harness=ON ;;
  *) die "usage: tests/run sanitize [--all]" ;;
esac

set_up_tests
need_clang_runtime
sanitizers="-gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all"
run_quick_tests sanitize -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_STANDARD=20 -DCMAKE_C_COMPILER=clang \
  "-DTOKENSTOP_TEST_HARNESS=$test_harness" \
  "-DCMAKE_C_FLAGS=$sanitizers" "-DCMAKE_CXX_FLAGS=$sanitizers -D_GLIBCXX_ASSERTIONS"
