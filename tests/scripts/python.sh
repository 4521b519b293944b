#!/usr/bin/env bash
# The Python package's own tests. The suite runs this too.
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_python_headers
python_with package "${package_requirements[@]}" pytest huggingface_hub || exit 77
build_package "$python_bin/python" python -O0
cd "$root/.build/python"
exec "$python_bin/python" -m pytest -q -p byte_models -p no:cacheprovider "$root/tests/python" "$@"
