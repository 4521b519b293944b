#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$root"

set_up_tests
set_up_httplib
set_up_bench
need_program g++
need_clang_runtime
# One version, since each formats a little differently and knows other checks.
need_program clang-format-14
need_program clang-tidy-14
need_program shellcheck
python_with lint ruff==0.17.8 mypy==2.5.0 matplotlib "${gguf_requirements[@]}"

files() { find include examples tests .ci -type f \( "$@" \) -print0; }

echo "== clang-format, shellcheck, ruff, mypy"
files -name '*.hpp' -o -name '*.cpp' -o -name '*.cu' | xargs -0 clang-format-14 --dry-run --Werror
files -name '*.sh' -o -name run | xargs -0 shellcheck -x
"$python_bin/ruff" check tests
"$python_bin/ruff" format --check tests
files -name '*.py' | xargs -0 "$python_bin/mypy" --strict --cache-dir .build/mypy

options=(-DTOKENSTOP_WERROR=ON -DTOKENSTOP_LLAMA_SERVER=ON -DTOKENSTOP_BENCH=ON -DTOKENSTOP_FUZZ=ON
  -DTOKENSTOP_UNITY=OFF -DCMAKE_CXX_COMPILER=clang++)
if install_llama; then
  options+=(-DTOKENSTOP_LLAMA=ON "-DCMAKE_PREFIX_PATH=$llama_prefix")
else
  say "llama.cpp could not be downloaded, so the files that include it are not checked."
fi
configure lint "${options[@]}"

echo "== clang-tidy on every file; g++ and clang++ on the examples, which include every header"
"$python_bin/python" tests/scripts/check_sources.py .build/lint/compile_commands.json
