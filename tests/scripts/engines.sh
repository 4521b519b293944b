#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

prefix=$cache/pytorch-2.13.0
requirements=$root/tests/engines/requirements.txt

skip() {
  say "Skipped: $1 could not be installed, so no engine was tested."
  exit 77
}

# PyPI's torch for Linux brings gigabytes of CUDA libraries, and conda-forge has a CPU build.
conda_install "$prefix" 'pytorch=2.13.0=cpu*' python=3.12 pip || skip PyTorch
"$prefix/bin/python" -m pip install -q --no-deps --root-user-action ignore -r "$requirements" >&2 ||
  skip "the engines"

cd "$root/tests/engines"
PYTHONPATH=$root/examples/bridge exec "$prefix/bin/python" -m pytest -p no:cacheprovider "$@"
