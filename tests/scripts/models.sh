#!/usr/bin/env bash
# The example server as an agent's, on models that call tools and think. Arguments go to pytest.
set -euo pipefail
# shellcheck source=tests/external/llama/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../external/llama/setup.sh"

set_up_llama
python_with agents "${test_requirements[@]}" openai-agents==0.30.0 'pydantic-ai-slim[openai]==2.84.0' \
  langchain-openai==1.8.11 openai-codex-cli-bin==0.173.0 || skip "a Python package"
need_model "${granite[@]}"
need_model HuggingFaceTB/SmolLM3-3B q8_0 chat_template.jinja model.safetensors.index.json \
  model-0000{1,2}-of-00002.safetensors
build llama example_serve
TOKENSTOP_BIN=$root/.build/llama/bin TOKENSTOP_MODELS=$cache exec "$python_bin/python" -B -m pytest -q \
  -p no:cacheprovider "$root"/tests/external/llama/{agents,codex,smollm3}_test.py "$@"
