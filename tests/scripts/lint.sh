#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$root"

set_up_tests
set_up_httplib
need_python_headers
set_up_bench
need_clang_runtime
# One version, since each formats a little differently and knows other checks.
need_program clang-format-14
need_program shellcheck
# Debian's clang-tidy also walks the system's headers, which takes three times as long.
clang_tidy=$cache/clang-tidy-22.1.0/bin/clang-tidy
if ! conda_install "${clang_tidy%/bin/*}" clang-tools=22.1.0 clang-22=22.1.0; then
  clang_tidy=clang-tidy-14
  need_program "$clang_tidy"
fi
python_with lint ruff==0.17.8 mypy==2.5.0 "$jinja_requirement" "${gguf_requirements[@]}" huggingface_hub "${package_requirements[@]}"

files() {
  find include examples tests .ci -type f \( "$@" \) -print0
}

status=0
echo "== clang-format, shellcheck, ruff, mypy, actionlint"
files -name '*.hpp' -o -name '*.cpp' -o -name '*.cu' -o -name '*.[ch]' | xargs -0 clang-format-14 --dry-run --Werror ||
  status=1
files -name '*.sh' -o -name run | xargs -0 shellcheck -x || status=1
files -name '*.py' -o -name '*.pyi' | xargs -0 "$python_bin/ruff" check || status=1
files -name '*.py' -o -name '*.pyi' | xargs -0 "$python_bin/ruff" format --check || status=1
files -name '*.py' \( ! -path 'tests/*' -o -path 'tests/scripts/*' \) |
  xargs -0 "$python_bin/mypy" --strict --config-file .mypy.ini --cache-dir .build/mypy || status=1
if conda_install "$cache/actionlint-1.7.12" actionlint=1.7.12; then
  "$cache/actionlint-1.7.12/bin/actionlint" .github/workflows/*.yml || status=1
else
  say "actionlint could not be downloaded, so the workflow is not checked."
fi

options=(-DTOKENSTOP_WERROR=ON -DTOKENSTOP_LLAMA_SERVER=ON -DTOKENSTOP_BENCH=ON -DTOKENSTOP_FUZZ=ON
  -DTOKENSTOP_SLOW=ON -DCMAKE_CXX_COMPILER=clang++)
if install_llama && install_xgrammar; then
  options+=(-DTOKENSTOP_LLAMA=ON "-DCMAKE_PREFIX_PATH=$llama_prefix")
else
  say "llama.cpp could not be downloaded, so the files that include it are not checked."
fi
configure lint "${options[@]}"
cp tests/.clang-tidy .build/lint/tests  # for the unity files there

echo "== clang-tidy, with clang's warnings"
"$python_bin/python" tests/scripts/run_clang_tidy.py "$clang_tidy" .build/lint/compile_commands.json \
  "$("$python_bin/python" -m nanobind --include_dir)" ||
  status=1
exit "$status"
