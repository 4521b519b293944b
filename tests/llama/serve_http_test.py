"""What the example server refuses."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import anthropic
import openai
import pytest
from serving import BIN, CHAT, Server, chat, serve
from tiny_models import write_scripted

LIMIT = 1 << 20


@pytest.fixture(scope="module")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("models") / "silent.gguf"
    write_scripted(path, {})
    return path


@pytest.fixture(scope="module")
def server(model: Path) -> Iterator[Server]:
    with serve(model, "--context", "100") as running:
        yield running


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"stop": [1.5]}, r"request: stop\[0\] is 1.5"),
        ({"max_tokens": 2, "min_tokens": 3}, "min_tokens is 3, but must not be above max_tokens"),
        ({"stop_token_ids": [2_000_000_000]}, r"stop_token_ids\[0\] is 2000000000"),
        ({"stop_regex": "(a"}, "stop_regex"),
        ({"stop_regex": "a*"}, "empty"),
        ({"stop": [str(number) for number in range(257)]}, "limit of 256 stops"),
        ({"n": 0}, "n is 0, but must be a whole number from 1 to 64"),
        ({"n": 1.5}, "n is 1.5"),
        ({"n": 2**64 - 1}, "n is 18446744073709551615"),
        ({"temperature": -1}, "temperature is -1"),
        ({"logprobs": "yes"}, 'logprobs is "yes", but must be true or false'),
        ({"messages": []}, "at least one message"),
        ({"messages": ["Hi"]}, r'messages\[0\] is "Hi", but must be an object'),
        ({"messages": [{"role": "user", "content": 1}]}, "content is 1"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, 'must be "text"'),
        ({"messages": [{"role": "user", "content": [{"type": "text"}]}]}, "text is missing"),
        ({"messages": [{"role": "robot", "content": "Hi"}]}, 'role is "robot"'),
        ({"messages": [{"role": "assistant", "tool_calls": [1]}]}, r"tool_calls\[0\] is 1"),
        ({"messages": chat("Hi", "<tool_call>{")}, "ends inside a tool call"),
        ({"chat_template_kwargs": 1}, "chat_template_kwargs is 1"),
        ({"tools": [{"type": "function", "function": {}}]}, "function.name is missing"),
        ({"tools": {}}, "tools is {}, but must be a list"),
        ({"stream_options": {"include_usage": 1}}, "stream_options.include_usage is 1"),
        ({"messages": chat("a" * 101)}, "past the context of 100"),
        ({"messages": chat("<|im_end|>" * 100_000)}, "bytes, past the limit of 1600"),
    ],
)
def test_a_bad_request_gets_a_400(server: Server, body: dict[str, object], message: str) -> None:
    for ask in (server.ask, server.stream):
        with pytest.raises(openai.BadRequestError, match=message):
            ask(chat("Hi"), **body)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"stop_sequences": [1]}, r"stop_sequences\[0\] is 1"),
        ({"n": 2}, "n is 2"),
        ({"system": 1}, "system is 1"),
        ({"messages": [{"role": "user", "content": [{"type": "image"}]}]}, 'type is "image"'),
        ({"messages": [{"role": "user", "content": [{"type": "tool_result"}]}]}, "id is missing"),
    ],
)
def test_anthropics_400(server: Server, body: dict[str, object], message: str) -> None:
    with pytest.raises(anthropic.BadRequestError, match=message) as caught:
        server.message(chat("Hi"), **body)
    assert caught.value.response.json()["type"] == "error"


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"stop": "\xff"}', b"[" * 100_000])
@pytest.mark.parametrize("kind", ["application/json", "multipart/form-data; boundary=x"])
def test_a_body_that_is_no_json_object(server: Server, body: bytes, kind: str) -> None:
    with closing(server.connect()) as connection:
        connection.request("POST", CHAT, body if "json" in kind else b"", {"Content-Type": kind})
        response = connection.getresponse()
        assert response.status == 400
        assert json.load(response)["error"]["message"]


def padded(size: int) -> bytes:
    return json.dumps({"messages": chat("Hi")}).encode().ljust(size)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_at_the_limit_is_read(server: Server, chunked: bool) -> None:
    with closing(server.connect()) as connection:
        connection.request("POST", CHAT, iter([padded(LIMIT)]) if chunked else padded(LIMIT))
        assert json.load(connection.getresponse())["choices"][0]["finish_reason"] == "stop"


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused_before_its_end(server: Server, chunked: bool) -> None:
    with closing(server.connect()) as connection:
        connection.putrequest("POST", CHAT)
        if chunked:
            connection.putheader("Transfer-Encoding", "chunked")
            connection.endheaders(b"%x\r\n%b\r\n1\r\n " % (LIMIT, padded(LIMIT)))
        else:
            connection.putheader("Content-Length", str(10 * LIMIT))
            connection.endheaders(padded(LIMIT + 1))
        response = connection.getresponse()
        assert response.status == 413
        assert f"limit of {LIMIT} bytes" in json.load(response)["error"]["message"]


def test_the_client_hears_why_its_large_request_failed(server: Server) -> None:
    with pytest.raises(openai.APIStatusError, match="413.*past the limit"):
        server.ask(chat("a" * 8 * LIMIT))


@pytest.mark.parametrize(("method", "path"), [("POST", "/other"), ("PUT", CHAT)])
def test_no_other_route_waits_for_a_body(server: Server, method: str, path: str) -> None:
    with closing(server.connect()) as connection:
        connection.putrequest(method, path)
        connection.putheader("Transfer-Encoding", "chunked")
        connection.endheaders()
        assert connection.getresponse().status == 404


def test_the_model_is_listed(server: Server) -> None:
    assert [each.id for each in server.client.models.list()] == ["silent"]


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="it reads Linux's table of sockets")
def test_it_listens_on_loopback_alone(server: Server) -> None:
    local = {line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()}
    assert f"0100007F:{server.port:04X}" in local
    assert f"00000000:{server.port:04X}" not in local


def test_a_wrong_start(server: Server, model: Path) -> None:
    def start(*options: str, output: str = "/dev/null") -> tuple[int, str]:
        with open(output, "w") as stdout:
            command = [str(BIN / "serve"), "--model", str(model), *options]
            run = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, timeout=60)
        return run.returncode, run.stderr.decode()

    assert start("--port", str(server.port)) == (1, f"serve: cannot listen on port {server.port}\n")
    assert start("--port", "0", output="/dev/full") == (
        1,
        "Family: qwen3, as the model shows\nserve: cannot write to standard output\n",
    )
    status, message = start("--port", "0", "--markup", "qwen")
    assert status == 2
    assert "harmony" in message
