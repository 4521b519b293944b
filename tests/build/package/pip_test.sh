#!/usr/bin/env bash
# usage: pip_test.sh CHECKOUT
# Installs the checkout's last commit from a git URL, and a wheel of its files, and uses each
# from outside the checkout.
set -euo pipefail
root=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH TOKENSTOP_BRIDGE
export PIP_DISABLE_PIP_VERSION_CHECK=1

cp "$root/examples/bridge/test_generate.py" .
cat >use.py <<'END'
import test_generate
from tokenstop_harness import ParsedMessage, ParserProfile, ParserTrial, run_parser


def adapter(trial: ParserTrial) -> None:
    trial.whole = ParsedMessage(answer=trial.text)


test_generate.test_generate()
assert "missing_call" in run_parser(ParserProfile("qwen3"), adapter, turns=20).failures
END

python3 -m venv from_git
from_git/bin/pip install -q "git+file://$root@$(git -C "$root" rev-parse HEAD)#subdirectory=examples/bridge"
from_git/bin/python use.py

python3 -m venv from_wheel
from_wheel/bin/pip wheel -q --wheel-dir dist "$root/examples/bridge"
from_wheel/bin/pip install -q dist/tokenstop_harness-*-py3-none-*.whl mypy==2.5.0
from_wheel/bin/python use.py
from_wheel/bin/mypy --strict use.py
if command -v ldd >/dev/null; then
  libraries=$(ldd from_wheel/lib/*/site-packages/tokenstop_harness/bin/bridge)
  if grep -E 'fmt|pcre' <<<"$libraries"; then
    echo "The wheel needs a library that it does not bring." >&2
    exit 1
  fi
fi
ls dist
