#!/usr/bin/env bash
# The example server as an agent's, on models that call tools and think. Arguments go to pytest.
set -euo pipefail
# shellcheck source=tests/llama/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../llama/setup.sh"

set_up_llama
get_model ibm-granite/granite-4.0-350m q8_0 chat_template.jinja model.safetensors
get_model HuggingFaceTB/SmolLM3-3B q8_0 chat_template.jinja model.safetensors.index.json \
  model-0000{1,2}-of-00002.safetensors
build llama example_serve
TOKENSTOP_BIN=$root/.build/llama/bin TOKENSTOP_MODELS=$cache exec "$python_bin/python" -B -m pytest -q \
  -p no:cacheprovider "$root/tests/llama/models_test.py" "$@"
