#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/external/llama/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../external/llama/setup.sh"

model=$checkpoint/model.gguf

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

set_up_llama
# The tests expect this model's very words, which a quantised copy would not keep.
need_model HuggingFaceTB/SmolLM2-135M-Instruct f32 model.safetensors
build llama llama_programs
if [[ ${1:-} == --all ]]; then
  start_server
  TOKENSTOP_SERVER_PORT=$port run_ctest llama -L 'llama|peer' --parallel 1 "${@:2}"
else
  run_ctest llama -L llama --parallel 1 "$@"
fi
