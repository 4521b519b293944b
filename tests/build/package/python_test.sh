#!/usr/bin/env bash
# usage: python_test.sh CHECKOUT
# Installs the Python package from the checkout's last commit by a git URL, and from a wheel that is
# built from its sdist, and uses each from outside the checkout.
set -euo pipefail
root=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1

echo '{"eos_token_id": 0}' >config.json
cat >use.py <<'END'
import tokenstop

reply = tokenstop.load(".", family="qwen3").request({"input": "Hi"}, "responses").reply("<think>")
reply.push("Hm.</think>Yes.")
assert b"completed" in reply.finish("stop") and reply.message["content"] == "Yes."
END

python3 -m venv from_git
from_git/bin/pip install -q "git+file://$root@$(git -C "$root" rev-parse HEAD)#subdirectory=examples/python"
from_git/bin/python use.py

python3 -m venv from_wheel
from_wheel/bin/pip install -q build mypy==2.5.0
from_wheel/bin/python -m build --outdir dist "$root/examples/python" >/dev/null
from_wheel/bin/pip install -q dist/tokenstop-*.whl
from_wheel/bin/python use.py
from_wheel/bin/mypy --strict use.py
ls dist
