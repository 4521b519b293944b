#!/usr/bin/env bash
# clang counts the branches written in the source. gcov would add one for each call that may throw.
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

dir=$root/.build/coverage
set_up_tests
need_clang_runtime
need_program llvm-cov llvm
need_program python3
configure coverage -DCMAKE_CXX_COMPILER=clang++ -DTOKENSTOP_OPTIMISE=OFF -DTOKENSTOP_SCENARIOS=1000 \
  "-DCMAKE_CXX_FLAGS=-fprofile-instr-generate -fcoverage-mapping"
build coverage quick faults
rm -rf "$dir/profiles"
export LLVM_PROFILE_FILE=$dir/profiles/%p.profraw
run_ctest coverage -L quick
"$dir/bin/faults" --seeds 2 | tail -n 1

llvm-profdata merge "$dir"/profiles/*.profraw -o "$dir/merged.profdata"
for program in "$dir"/bin/*; do
  llvm-cov export -skip-functions "-instr-profile=$dir/merged.profdata" "$program" \
    "$root/include" >"$dir/profiles/${program##*/}.json"
done
python3 "$root/tests/scripts/branch_coverage.py" "$dir"/profiles/*.json
