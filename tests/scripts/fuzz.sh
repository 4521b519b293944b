#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

seconds=${1:-10}
dir=$root/.build/fuzz
set_up_tests
need_clang_runtime
configure fuzz -DCMAKE_CXX_COMPILER=clang++ -DTOKENSTOP_FUZZ=ON \
  "-DCMAKE_CXX_FLAGS=-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
build fuzz fuzz_targets

mkdir -p "$dir"/corpus/{stream,loop,finder,json,replay,checkpoint,message,reply}
cat "$root"/tests/cases/*.jsonl | split -l 1 - "$dir/corpus/replay/case-"
sed -n 's/.*"\(request\|config\)": \({.*}\), "tokens".*/\2/p' "$root/tests/cases/serving.jsonl" |
  sed 's/, "generation_config.*//' | split -l 1 - "$dir/corpus/json/case-"
cp "$root"/tests/fuzz/seeds/checkpoint* "$dir/corpus/checkpoint"
cp "$root"/tests/fuzz/seeds/reply* "$dir/corpus/reply"
grep -o '"stop_regex": \["[^"]*' "$root/tests/cases/regex.jsonl" | sed 's/.*\["//; s/\\\\/\\/g' |
  split -l 1 - "$dir/corpus/finder/case-"

fuzz() {
  local target=$1 options
  options=("-max_total_time=$seconds" -max_len=1024 -timeout=20 "-artifact_prefix=$dir/")
  case $target in
    json | replay | checkpoint | reply) options+=("-dict=$root/tests/fuzz/json.dict") ;;
    finder) options+=("-dict=$root/tests/fuzz/regex.dict") ;;
  esac
  "$dir/bin/fuzz_$target" "${options[@]}" "$dir/corpus/$target" &>"$dir/$target.log" ||
    die "$(tail -n 60 "$dir/$target.log")"
  echo "fuzz $target: $(tail -n 1 "$dir/$target.log")"
}

# Two at a time, and neither is left running when the other fails.
status=0
for pair in "stream json" "loop replay" "finder checkpoint" "message reply"; do
  fuzz "${pair% *}" &
  first=$!
  (fuzz "${pair#* }") || status=1
  wait "$first" || status=1
done
exit "$status"
