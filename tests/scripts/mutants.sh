#!/usr/bin/env bash
# Each line of mutants.tsv is a header, a piece of it, and what that is changed to.
# Arguments, if any, are the numbers of the lines to try.
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

set_up_tests
need_program clang++ clang
copy=$root/.build/mutants
rm -rf "$copy"
mkdir -p "$copy"
cp -R "$root"/{include,examples,tests,.cmake,CMakeLists.txt,LICENSE} "$copy"
cmake -S "$copy" -B "$copy/build" -DCMAKE_CXX_COMPILER=clang++ >/dev/null

# suites_pass SUITE...: each is built only if those before it have passed.
suites_pass() {
  local suite
  for suite in "$@"; do
    cmake --build "$copy/build" --parallel "$cores" --target "$suite" &>"$copy/log" </dev/null ||
      die "This does not compile: $(grep -m 3 error "$copy/log")"
    (ulimit -v 4000000 && timeout 60 "$copy/build/bin/$suite" --abort) &>/dev/null || return 1
  done
}
suites_pass unit property message || die "The suite fails with no mutant."

number=0 tried=0 killed=0
while IFS=$'\t' read -r header before after; do
  ((++number))
  [[ $# == 0 || " $* " == *" $number "* ]] || continue
  ((++tried))
  original=$(<"$root/include/tokenstop/$header")
  [[ $original == *"$before"* ]] || die "$header no longer holds: $before"
  printf '%s\n' "${original/"$before"/"$after"}" >"$copy/include/tokenstop/$header"
  suites=(unit property)
  [[ $header != *message* ]] || suites=(message)
  if suites_pass "${suites[@]}" 2>&1; then verdict=SURVIVED; else verdict=killed killed=$((killed + 1)); fi
  echo "$number $verdict $header: $before -> $after"
  printf '%s\n' "$original" >"$copy/include/tokenstop/$header"
done <"$root/tests/scripts/mutants.tsv"
echo "$killed of $tried mutants killed"
((killed == tried))
