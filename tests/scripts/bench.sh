#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

manual=
find_manual() {
  local page
  for page in /usr/share/perl/*/pod/perlfunc.pod; do
    if [[ -e $page ]]; then manual=${page%/*}; fi
  done
  [[ -d $manual ]]
}
chinese=/usr/share/games/fortunes/chinese

set_up_tests
set_up_bench
need_program python3
find_manual || { apt_install perl-doc && find_manual; } || die "The English corpus is Debian's perl-doc."
[[ -e $chinese ]] || apt_install fortunes-zh || die "The Chinese corpus is Debian's fortunes-zh."
python=python3
if [[ " $* " == *" --plot "* ]]; then
  python_with plot matplotlib
  python=$python_bin/python
fi

configure bench -DTOKENSTOP_BENCH=ON "-DCMAKE_CXX_FLAGS=-O2 -DNDEBUG"
build bench bench bench_checkpoint
results=$root/.build/bench/results.json
say "Measuring, for about a minute and a half."
"$root/.build/bench/bin/bench" "$manual" "$chinese" --benchmark_repetitions=21 --benchmark_min_time=0.02 \
  --benchmark_enable_random_interleaving --benchmark_format=json >"$results"
"$python" "$root/tests/bench/report.py" "$results" "$@"
echo
"$root/.build/bench/bin/bench_checkpoint"

# Only with the libraries to compare with, which `tests/run grammar` installs.
if [[ -x $engines_python ]]; then
  echo
  build_package "$engines_python" grammar -O2
  "$engines_python" "$root/tests/bench/from_python.py"
fi
