import gc
import json
import re
import threading
from pathlib import Path

import huggingface_hub
import pytest
import tokenstop
from byte_models import EOS

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}
LS = [{"type": "function", "function": {"name": "ls", "parameters": {"type": "object"}}}]
CALL = '<tool_call>\n{"name": "ls", "arguments": {"a": 1}}\n</tool_call>'


@pytest.fixture(scope="module")
def model(make_model):
    return make_model()


def test_a_turn_is_parsed_from_text_or_ids(model):
    turn = f"Hm.</think>{CALL}"
    for output in (turn + "<|im_end|>junk", turn.encode(), [*turn.encode(), EOS, 65]):
        message = model.parse(output, prompt=list(b"<think>"), tools=LS)
        assert message["tool_calls"][0]["function"] == {"name": "ls", "arguments": '{"a": 1}'}
        assert (message["reasoning_content"], message["content"]) == ("Hm.", None)
    assert model.parse(CALL, prompt="") == {"role": "assistant", "content": CALL}


def test_a_reply_keeps_what_it_needs(make_model):
    reply = make_model().request(json.dumps(HELLO).encode()).reply([1, 2, 3], id="mine")
    usage = reply.usage
    gc.collect()
    usage.cached_tokens = 2
    assert (reply.forced, reply.masked, reply.constraint) == ([], [], None)
    assert reply.push(0xC3) + reply.push([0xA9, EOS + 3]) == b""  # the last is the model's padding
    body = json.loads(reply.push(EOS))
    assert (body["id"], body["usage"]["total_tokens"]) == ("mine", 7)
    assert body["usage"]["prompt_tokens_details"]["cached_tokens"] == 2
    assert reply.finished and reply.message["content"] == "\u00e9"


def test_choices_and_logprobs(model):
    request = model.request(HELLO | {"n": 2, "logprobs": True, "top_logprobs": 1})
    reply = request.reply("")
    for choice, token in zip(reply.choices, b"ab", strict=True):
        choice.push(token, -0.5, {token: -0.5, 1: -9})
    reply.choices[0].finish("length")
    assert [each.finished for each in (reply, *reply.choices)] == [False, True, False]
    second = json.loads(reply.finish("stop"))["choices"][1]
    assert second["logprobs"]["content"][0]["top_logprobs"] == [
        {"token": "b", "bytes": [98], "logprob": -0.5}
    ]


def test_a_request_gives_what_the_template_needs(model):
    history = [*HELLO["messages"], {"role": "assistant", "content": "Well"}]
    request = model.request(
        {"messages": history, "tools": LS, "max_tokens": 5, "thinking": {"type": "disabled"}},
        "messages",
    )
    assert (request.messages, request.prefill, request.max_tokens) == (history, "Well", 5)
    assert request.tools[0]["function"]["name"] == "ls"
    assert request.template_options["enable_thinking"] is False
    assert model.request({"prompt": [[1], "a"]}, "completions").prompts == [[1], "a"]
    assert (
        model.request(HELLO | {"tools": LS, "tool_choice": "required"}).reply("").constraint["type"]
        == "structural_tag"
    )


@pytest.mark.parametrize("output", [-1, EOS + 9, 2**70, [65, 1.5], None, True, "\ud800", [[65]]])
def test_a_bad_id_changes_nothing(model, output):
    reply = model.request(HELLO).reply("")
    with pytest.raises(ValueError):
        reply.push(output)
    reply.push("ok<|im_end|>")
    assert reply.message["content"] == "ok"
    with pytest.raises(ValueError, match="finished"):
        reply.push("more")


@pytest.mark.parametrize(
    ("body", "api", "cause"),
    [
        ("{", "chat", "request"),
        ([], "chat", "object"),
        ({"a": {1}}, "chat", "no JSON"),
        (b"\xff", "chat", "request"),
        ("[" * 100000, "chat", "limit"),
        (HELLO, "gemini", "must be one of"),
        ({"input": "a", "conversation": "c"}, "responses", "conversation"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_names_its_cause(model, body, api, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        model.request(body, api)
    assert json.loads(tokenstop.error_body(str(raised.value)))["error"]["message"] == str(
        raised.value
    )


def test_a_family_is_named_or_given(make_model):
    with pytest.raises(ValueError, match="family"):
        make_model("{{ tool_calls }}").request(HELLO | {"tools": LS})
    own = tokenstop.families()["qwen3"] | {"name": "mine"}
    assert make_model("", family=own).family == "mine"
    assert make_model(family="plain").parse("<think>", prompt="")["content"] == "<think>"


def test_a_hub_id_fetches_no_weights(monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text('{"eos_token_id": 7}')

    def download(name, revision, allow_patterns):
        assert all(pattern.endswith((".json", ".jinja")) for pattern in allow_patterns)
        return {"org/model": str(tmp_path)}[name]

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert tokenstop.load("org/model").eos == [7]
    with pytest.raises(ValueError, match="is no folder"):
        tokenstop.load("org/other")


def test_a_long_push_lets_other_threads_run_but_not_use_the_reply(model):
    reply = model.request(HELLO).reply("")
    pusher = threading.Thread(target=reply.push, args=["word " * 400000])
    pusher.start()
    with pytest.raises(ValueError, match="another thread"):
        while pusher.is_alive():
            _ = reply.finished
    pusher.join()
    assert len(reply.message["content"]) == 2000000


def test_the_package_has_the_library_s_version():
    root = Path(__file__).parents[2]
    numbers = re.findall(
        r"define TOKENSTOP_VERSION_\w+ (\d+)",
        (root / "include/tokenstop/base/version.hpp").read_text(),
    )
    assert (
        f'version = "{".".join(numbers)}"' in (root / "examples/python/pyproject.toml").read_text()
    )
