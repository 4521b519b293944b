# shellcheck shell=bash
# What `tests/run llama` and `tests/run models` share.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

checkpoint=$cache/SmolLM2-135M-Instruct

skip() {
  say "Skipped: $1 could not be downloaded, so no real model was tested."
  exit 77
}

test_requirements=(openai==3.76.1 anthropic==2.25.0 pytest==9.2.0 "$jinja_requirement" "${gguf_requirements[@]}")

set_up_llama() {
  set_up_tests
  set_up_httplib
  need_program curl curl ca-certificates
  install_llama || skip "llama.cpp"
  install_xgrammar || die "xgrammar could not be fetched or built."
  python_with llama "${test_requirements[@]}" || skip "a Python package"
  configure llama -DTOKENSTOP_LLAMA=ON -DTOKENSTOP_LLAMA_SERVER=ON \
    -DTOKENSTOP_WERROR=ON "-DCMAKE_PREFIX_PATH=$llama_prefix" "-DTOKENSTOP_CHECKPOINT=$checkpoint" \
    "-DTOKENSTOP_LLAMA_PYTHON=$python_bin/python"
}

# need_model: as get_model, but a download that fails skips the tests.
need_model() {
  get_model "$@" || { (($? != 77)) || skip "$1"; die "$1 could not be converted."; }
}
