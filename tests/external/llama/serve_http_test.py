"""What the example server refuses."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import anthropic
import openai
import pytest
from serving import BIN, CHAT, Server, chat, serve, tools_named
from tiny_models import write_scripted

LIMIT = 1 << 20


@pytest.fixture(scope="module")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("models") / "silent.gguf"
    write_scripted(path, {})
    return path


@pytest.fixture(scope="module")
def server(model: Path) -> Iterator[Server]:
    with serve(model, "--context", "200") as running:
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
        ({"top_k": 0.5}, "top_k is 0.5"),
        ({"presence_penalty": 3}, "presence_penalty is 3"),
        ({"logit_bias": {"999": 1}}, "logit_bias.999 is 1, but its key is no id"),
        ({"logit_bias": {"": 1}}, "its key is no id"),
        ({"logit_bias": {"7": 101}}, "logit_bias.7 is 101"),
        ({"mirostat": 2}, "mirostat is 2, but this server has no such setting"),
        ({"logprobs": "yes"}, 'logprobs is "yes", but must be true or false'),
        ({"messages": []}, "at least one message"),
        ({"messages": ["Hi"]}, r'messages\[0\] is "Hi", but must be an object'),
        ({"messages": [{"role": "user", "content": 1}]}, "content is 1"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "takes text alone"),
        ({"messages": [{"role": "user", "content": [{"type": "text"}]}]}, "text is missing"),
        ({"messages": [{"role": "robot", "content": "Hi"}]}, 'role is "robot"'),
        ({"messages": [{"role": "assistant", "tool_calls": [1]}]}, r"tool_calls\[0\] is 1"),
        (
            {"messages": chat("Hi", "<tool_call>{"), "tools": tools_named("f")},
            "ends inside a tool call",
        ),
        ({"chat_template_kwargs": 1}, "chat_template_kwargs is 1"),
        ({"tools": [{"type": "function", "function": {}}]}, "function.name is missing"),
        ({"tools": {}}, "tools is {}, but must be a list"),
        ({"stream_options": {"include_usage": 1}}, "stream_options.include_usage is 1"),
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
        ({"messages": [{"role": "user", "content": [{"type": "image"}]}]}, "takes text alone"),
        ({"messages": [{"role": "user", "content": [{"type": "tool_result"}]}]}, "id is missing"),
    ],
)
def test_anthropics_400(server: Server, body: dict[str, object], message: str) -> None:
    with pytest.raises(anthropic.BadRequestError, match=message) as caught:
        server.message(chat("Hi"), **body)
    assert caught.value.response.json()["type"] == "error"


@pytest.mark.parametrize("text", ["a" * 201, "<|im_end|>" * 100_000], ids=["tokens", "bytes"])
def test_a_long_prompt_gets_the_error_that_clients_know(server: Server, text: str) -> None:
    client = server.client
    for ask in (
        lambda: server.ask(chat(text)),
        lambda: client.responses.create(model="any", input=text, stream=True),
        lambda: client.completions.create(model="any", prompt=["Hi", text]),
    ):
        with pytest.raises(openai.BadRequestError) as caught:
            ask()
        assert caught.value.code == "context_length_exceeded"
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
        server.message(chat(text))


def test_an_error_names_its_field(server: Server) -> None:
    for field in ("max_tokens", "top_p"):  # the library reads one, and the server the other
        with pytest.raises(openai.BadRequestError) as caught:
            server.ask(chat("Hi"), **{field: -5})
        assert caught.value.param == field
        assert isinstance(caught.value.code, str)


@pytest.mark.parametrize("prompt", [[999], [-1], [], [[]], ["a"] * 65])
def test_a_bad_prompt_of_a_completion(server: Server, prompt: list[Any]) -> None:
    with pytest.raises(openai.BadRequestError, match="prompt"):
        server.client.completions.create(model="any", prompt=prompt)


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:1", 200),
        ("Host", "example.com", 403),
        ("Host", "localhost.example.com", 403),
        ("Host", "127.0.0.1:80@example.com", 403),
        ("Origin", "http://localhost:3000", 200),
        ("Origin", "https://example.com", 403),
        ("Origin", "null", 403),
    ],
)
def test_a_foreign_host_or_origin(server: Server, header: str, value: str, status: int) -> None:
    for request in [("POST", CHAT, padded(0)), ("GET", "/v1/models", None)]:
        with closing(server.connect()) as connection:
            connection.request(*request, {header: value})
            assert connection.getresponse().status == status


def test_each_request_has_a_line_in_the_log(model: Path, tmp_path: Path) -> None:
    with (tmp_path / "log").open("w") as log, serve(model, log=log) as server:
        server.ask(chat("Hi"))
        with closing(server.connect()) as connection:
            connection.request("GET", "/a%0A%1Bb")
            assert connection.getresponse().status == 404
    _, first, second = (tmp_path / "log").read_text().splitlines()
    assert first.startswith(f"POST {CHAT} 200 20 prompt tokens, 0 cached, ")
    assert second.isprintable() and " 404 no such route" in second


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
            connection.endheaders(b"%x\r\n%b\r\n1\r\n \r\n" % (LIMIT, padded(LIMIT)))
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
    status, message = start("--port", "0", "--family", "qwen")
    assert status == 2
    assert "harmony" in message
    status, message = start("--port", "0", "--context", "2049")
    assert status == 2
    assert "--context: the model was trained on 2048" in message
