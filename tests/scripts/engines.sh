#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

set_up_engines
cd "$root/tests/external/engines"
PYTHONPATH=$root/examples/bridge exec "$engines_python" -m pytest -p no:cacheprovider "$@"
