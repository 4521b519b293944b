#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

set_up_engines
build_package "$engines_python" grammar -O2
PYTHONPATH+=:$root/examples/python
exec "$engines_python" -m pytest -q -p byte_models -p no:cacheprovider "$root/tests/external/grammar" "$@"
