"""Codex completes a turn with a tool call, against the example server and a scripted model."""

import json
import os
import subprocess
from pathlib import Path

from codex_cli_bin import bundled_codex_path
from serving import serve
from tiny_models import write_scripted

CALL = {"name": "exec_command", "arguments": {"cmd": "cat note.txt", "login": False}}
SCRIPTS = {
    "@call": ["<tool_call>\n", json.dumps(CALL), "\n</tool_call>"],
    "@read": ["The note", " was read."],
    "@failed": ["It failed."],
}
# The model answers by whether the note came back. Codex's own prompt would be 40,000 tokens here.
TEMPLATE = (
    "<|im_start|>{% if messages[-1].role != 'tool' %}@call"
    "{% elif 'buy milk' in messages[-1].content %}@read{% else %}@failed{% endif %}"
)
# All that would reach past the server is off.
CONFIG = """
model = "scripted"
model_provider = "local"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", trace_exporter = "none", metrics_exporter = "none" }}
features = {{ apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false }}
model_providers.local = {{ name = "local", base_url = "{url}", stream_max_retries = 0 }}
"""


def test_a_turn_with_a_tool_call(tmp_path: Path) -> None:
    write_scripted(tmp_path / "model.gguf", SCRIPTS, template=TEMPLATE)
    (tmp_path / "note.txt").write_text("buy milk")
    with serve(tmp_path / "model.gguf", "--family", "qwen3") as server:
        (tmp_path / "config.toml").write_text(CONFIG.format(url=server.url))
        run = subprocess.run(
            [bundled_codex_path(), "exec", "--skip-git-repo-check", "Read the note."],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], "HOME": tmp_path, "CODEX_HOME": tmp_path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert (run.returncode, run.stdout.strip()) == (0, "The note was read."), run.stderr
