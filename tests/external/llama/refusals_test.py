"""The llama examples, given a model that cannot generate or a llama-server that fails."""

import json
import subprocess
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from serving import BIN
from tiny_models import write_bert, write_scripted, write_t5


def run(program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BIN / program, *arguments], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("command", [["llama", "Hi"], ["serve", "--port", "0"]])
@pytest.mark.parametrize(
    ("write", "kind"),
    [
        (write_t5, "encoder-decoder model"),
        (write_bert, "embedding model"),
        (lambda path: write_scripted(path, {}, pooled=True), "embedding model"),
    ],
)
def test_a_model_that_cannot_generate_is_refused(
    tmp_path: Path, command: list[str], write: Callable[[Path], None], kind: str
) -> None:
    write(tmp_path / "model.gguf")
    refused = run(*command, "--model", str(tmp_path / "model.gguf"))
    assert (refused.returncode, refused.stdout) == (1, "")
    assert f"{kind}, and only a decoder-only language model can run" in refused.stderr


def test_a_stop_id_that_the_model_lacks_is_refused(tmp_path: Path) -> None:
    write_scripted(tmp_path / "model.gguf", {})
    refused = run("llama", "--model", str(tmp_path / "model.gguf"), "--stop-tokens", "999", "Hi")
    assert refused.returncode == 2
    assert "the model has no token 999" in refused.stderr


@pytest.mark.parametrize(
    ("status", "completion"),
    [
        (200, 'data: {"content": "a"}\n\ndata: {"error": {"message": "out of memory"}}\n\n'),
        (200, 'error: {"code": 500, "message": "out of memory"}\n\n'),
        (500, '{"error": {"message": "out of memory"}}'),
    ],
)
def test_an_error_of_llama_server_is_no_fault_of_its_loop(status: int, completion: str) -> None:
    class FailingServer(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path == "/tokenize":
                body = json.dumps({"tokens": list(request["content"].encode())})
            elif self.path == "/detokenize":
                body = json.dumps({"content": bytes(request["tokens"]).decode()})
            else:
                body = completion
            self.send_response(status if self.path == "/completion" else 200)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), FailingServer) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        failed = run("llama-server", "--port", str(server.server_port))
        server.shutdown()
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "out of memory" in failed.stderr
