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

# download REPOSITORY FILE DESTINATION
download() {
  [[ -e $3 ]] || { curl -fsSL --retry 2 -o "$3.part" "https://huggingface.co/$1/resolve/main/$2" && mv "$3.part" "$3"; }
}

download_checkpoint() {
  local file
  for file in "$@"; do
    download HuggingFaceTB/SmolLM2-135M-Instruct "$file" "$checkpoint/$file" || skip "the model's $file"
  done
}

get_model() {
  mkdir -p "$checkpoint"
  download_checkpoint config.json generation_config.json tokenizer.json tokenizer_config.json
  if download HuggingFaceTB/SmolLM2-135M-Instruct-GGUF smollm2-135m-instruct-q8_0.gguf "$model" 2>/dev/null; then return; fi
  say "The publisher's GGUF cannot be had, so the checkpoint is converted."
  download_checkpoint model.safetensors
  "$python_bin/python" "$root/tests/llama/convert.py" "$checkpoint" "$model.part"
  mv "$model.part" "$model"
}

# Port 0 has the system choose a free port, which the server then logs.
start_server() {
  local log=$root/.build/llama/server.log
  "$llama_prefix/bin/llama-server" --model "$model" --host 127.0.0.1 --port 0 --parallel 1 \
    --ctx-size 512 --threads "$cores" --cache-ram 0 &>"$log" &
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
