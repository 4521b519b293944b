#!/usr/bin/env bash
# Each line of mutants.tsv is a test file, a header, a piece of it, and what that is changed to. The
# test must pass without the change, and fail with it. Arguments are the only line numbers to try.
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

set_up_tests
need_program clang++ clang
dir=$root/.build/mutants
rm -rf "$dir"

# add_program NAME TEST
add_program() {
  mkdir -p "$dir/copies/$1"
  echo "$2" >"$dir/copies/$1/test"
  cp -R "$root/include" "$dir/copies/$1"
}

passes() { (ulimit -v 4000000 && timeout 120 "$dir/bin/mutant_$1" --abort) &>/dev/null; }

number=0 changes=()
while IFS=$'\t' read -r test header before after; do
  ((++number))
  [[ $# == 0 || " $* " == *" $number "* ]] || continue
  original=$(<"$root/include/tokenstop/$header")
  [[ $original == *"$before"* ]] || die "$header no longer holds: $before"
  add_program "none_${test/\//_}" "$test"
  add_program "$number" "$test"
  printf '%s\n' "${original/"$before"/"$after"}" >"$dir/copies/$number/include/tokenstop/$header"
  changes[number]="$header: $before -> $after"
done <"$root/tests/build/mutants/mutants.tsv"

configure mutants -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS=-w "-DTOKENSTOP_MUTANTS=$dir/copies"
programs=("$dir"/copies/*)
build mutants "${programs[@]/#*\//mutant_}"
for program in "$dir"/copies/none_*; do
  passes "${program##*/}" || die "$(<"$program/test") fails with no mutant."
done

killed=0
for number in "${!changes[@]}"; do
  if passes "$number" 2>/dev/null; then verdict=SURVIVED; else verdict=killed killed=$((killed + 1)); fi
  echo "$number $verdict ${changes[number]}"
done
echo "$killed of ${#changes[@]} mutants killed"
((killed == ${#changes[@]}))
