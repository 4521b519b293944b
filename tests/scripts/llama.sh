#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

checkpoint=$cache/SmolLM2-135M-Instruct
model=$checkpoint/model.gguf

skip() {
  say "Skipped: $1 could not be downloaded, so no real model was tested."
  exit 77
}

download() {
  local file url=https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main
  for file in "$@"; do
    [[ ! -e $checkpoint/$file ]] || continue
    curl -fsSL --retry 2 -o "$checkpoint/$file.part" "$url/$file" || skip "the model's $file"
    mv "$checkpoint/$file.part" "$checkpoint/$file"
  done
}

# The tests expect this model's very words, which a quantised copy would not keep.
get_model() {
  mkdir -p "$checkpoint"
  download config.json generation_config.json tokenizer.json tokenizer_config.json
  [[ ! -e $model ]] || return 0
  download model.safetensors
  "$python_bin/python" "$root/tests/llama/convert.py" "$checkpoint" "$model.part"
  mv "$model.part" "$model"
}

# Port 0 has the system choose a free port, which the server then logs. The attention's precision is
# that of the llama example, whose answers are compared with this server's.
start_server() {
  local log=$root/.build/llama/server.log
  "$llama_prefix/bin/llama-server" --model "$model" --host 127.0.0.1 --port 0 --parallel 1 \
    --ctx-size 512 --threads "$cores" --cache-ram 0 \
    --flash-attn off --cache-type-k f32 --cache-type-v f32 &>"$log" &
  server=$!
  trap 'kill "$server"; wait "$server" || true' EXIT
  for _ in {1..300}; do
    port=$(sed -n 's|.*listening on http://127.0.0.1:\([0-9]*\).*|\1|p' "$log")
    if [[ -n $port ]] && curl -fs --noproxy '*' -o /dev/null "http://127.0.0.1:$port/health"; then return; fi
    kill -0 "$server" 2>/dev/null || break
    sleep 0.2
  done
  die "llama-server did not start: $(tail -n 20 "$log")"
}

set_up_tests
set_up_httplib
need_program curl curl ca-certificates
install_llama || skip "llama.cpp"
python_with llama openai==3.76.1 pytest==9.2.0 "${gguf_requirements[@]}" || skip "a Python package"
get_model
configure llama -DTOKENSTOP_LLAMA=ON -DTOKENSTOP_LLAMA_SERVER=ON \
  -DTOKENSTOP_WERROR=ON "-DCMAKE_PREFIX_PATH=$llama_prefix" "-DTOKENSTOP_CHECKPOINT=$checkpoint" \
  "-DTOKENSTOP_LLAMA_PYTHON=$python_bin/python"
build llama llama_programs
start_server
TOKENSTOP_SERVER_PORT=$port run_ctest llama -L llama --parallel 1 "$@"
