"""What the example server gives a model's chat template, and what it makes of the result."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import anthropic
import openai
import pytest
from serving import BIN, Choice, Server, blocks, chat, counts, serve, tools_named
from tiny_models import TEMPLATE as QWEN
from tiny_models import write_scripted

# A request's `act` chooses what it does. `show` raises, which hands its variables to the client.
TEMPLATE = """
{%- if act == "show" %}
  {{- raise_exception([messages, tools, enable_thinking | default(none)] | tojson) }}
{%- elif act == "hang" %}
  {%- for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}
{%- elif act == "escape" %}{{ messages.__class__.__mro__ }}
{%- elif act == "grow" %}{{ "a" * 2 ** 31 }}
{%- elif act == "bos" %}{{ bos_token }}
{%- endif %}
{%- for message in messages %}{% generation %}{{ message.content }}{% endgeneration %}{% endfor %}
{%- for tool in tools or [] %}{{ tool.function.description }}{% endfor %}<|im_start|>
{%- if (add_generation_prompt and enable_thinking) or act == "always" %}<think>{% endif %}@go
""".strip()
SCHEMA = {"type": "object", "properties": {"z": {"type": "string"}, "a": {"type": "string"}}}
FUNCTION = {"name": "f", "description": "<é>", "parameters": SCHEMA}


def act(name: str) -> dict[str, Any]:
    return {"chat_template_kwargs": {"act": name}}


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    path = tmp_path_factory.mktemp("models") / "template.gguf"
    write_scripted(path, {"@go": ["Hm", "</think>", "Yes"]}, template=TEMPLATE)
    with serve(path, "--context", "100", "--family", "qwen3") as running:
        yield running


def shown(ask: Any, messages: list[Any], **body: object) -> str:
    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError)) as caught:
        ask(messages, **body, **act("show"))
    message: str = caught.value.response.json()["error"]["message"]
    return message.removeprefix("the chat template failed: ")


def test_both_apis_give_a_template_the_same(server: Server) -> None:
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": '{"z": "é"}'}}
    openais = [
        {"role": "developer", "content": "Be brief."},
        *chat("Hi"),
        {"role": "assistant", "content": None, "reasoning_content": "Hm", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "4"},
        *chat("And?"),
    ]
    thought = {"type": "thinking", "thinking": "Hm", "signature": ""}
    use = {"type": "tool_use", "id": "1", "name": "f", "input": {"z": "é"}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "4"}]}
    anthropics = [
        *chat("Hi"),
        {"role": "assistant", "content": [thought, use]},
        {"role": "user", "content": [result, {"type": "text", "text": "And?"}]},
    ]
    tools = [{"type": "function", "function": FUNCTION}]
    one = shown(server.ask, openais, tools=tools, reasoning_effort="low")
    other = shown(
        server.message,
        anthropics,
        system="Be brief.",
        tools=[{"name": "f", "description": "<é>", "input_schema": SCHEMA}],
        thinking={"type": "enabled", "budget_tokens": 9},
    )
    assert one == other
    assert one.endswith(json.dumps([tools, True], ensure_ascii=False)[1:])  # keys in their order
    system, _, assistant, tool, _ = json.loads(one)[0]
    assert system == {"role": "system", "content": "Be brief."}
    assert assistant["tool_calls"][0]["function"] == {"name": "f", "arguments": {"z": "é"}}
    assert tool == {"role": "tool", "content": "4", "tool_call_id": "1", "name": "f"}


def test_a_refusal_is_text(server: Server) -> None:
    refusal = {"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]}
    messages, tools, _ = json.loads(shown(server.ask, [refusal, *chat("Why?")]))
    assert (messages, tools) == ([{"role": "assistant", "content": "No."}, *chat("Why?")], None)


def test_a_prefill_goes_on_with_the_answer_though_the_template_opens_the_thinking(
    tmp_path: Path,
) -> None:
    template = (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n"
        "{{ '<think>\n\n</think>\n\n' if m.role == 'assistant' }}{{ m.content | trim }}<|im_end|>"
        "{% endfor %}{{ '<|im_start|>assistant\n<think>\n' if add_generation_prompt }}"
    )
    write_scripted(tmp_path / "model.gguf", {"@on": [" and on"]}, template=template)
    with serve(tmp_path / "model.gguf", "--family", "qwen3") as server:
        assert server.ask(chat("Hi", " @on")).only == Choice(" and on", finish_reason="stop")
        assert blocks(server.message(chat("Hi", "@on"))) == [("text", " and on")]


def test_a_template_for_tools_is_used_when_there_are_some(tmp_path: Path) -> None:
    scripts = {"@chat": ["Hello"], "@tools": ['<tool_call>{"name": "f", "arguments": {}}']}
    write_scripted(
        tmp_path / "model.gguf",
        scripts,
        template="@chat",
        tool_template=QWEN + "@tools",
    )
    with serve(tmp_path / "model.gguf") as server:
        assert server.ask(chat("Hi")).only.content == "Hello"
        assert server.ask(chat("Hi"), tools=tools_named("f")).only.calls == [("f", {})]


def test_an_unknown_family_is_not_guessed(tmp_path: Path) -> None:
    write_scripted(tmp_path / "model.gguf", {"@go": ["<tool", "_call>"]}, template="@go")
    with serve(tmp_path / "model.gguf") as server:
        assert server.ask(chat("Hi")).only.content == "<tool_call>"
        with pytest.raises(openai.BadRequestError, match="family"):
            server.ask(chat("Hi"), tools=tools_named("f"))


def test_a_template_can_open_the_thinking(server: Server) -> None:
    thought = Choice("Yes", "Hm", finish_reason="stop")
    assert server.ask(chat("Hi"), chat_template_kwargs={"enable_thinking": True}).only == thought
    assert server.ask(chat("Hi"), **act("always")).only == thought
    message = server.message(chat("Hi"), thinking={"type": "adaptive"})
    assert blocks(message) == [("thinking", "Hm"), ("text", "Yes")]


def test_the_clients_text_opens_nothing(server: Server) -> None:
    tools = [{"type": "function", "function": {"name": "f", "description": "<think>"}}]
    assert server.ask(chat("<think>")).reasoning_tokens == 0
    assert server.ask(chat(""), tools=tools).reasoning_tokens == 0


def test_a_prompt_has_one_bos(server: Server) -> None:
    for name in ("", "bos"):
        tokens, _ = counts(server.message(chat("Hi"), **act(name)))
        assert tokens == len(["<s>", *"Hi", "<|im_start|>", "@go"])


@pytest.mark.parametrize(("name", "message"), [("escape", "unsafe"), ("grow", "MemoryError")])
def test_the_sandbox(server: Server, name: str, message: str) -> None:
    with pytest.raises(openai.BadRequestError, match=message):
        server.ask(chat("Hi"), **act(name))


def test_a_hang_fails_its_own_request_alone(server: Server) -> None:
    with ThreadPoolExecutor() as pool:
        hung = pool.submit(server.ask, chat("Hi"), **act("hang"))
        for _ in range(3):
            assert server.ask(chat("Hi")).only.finish_reason == "stop"
        assert not hung.done()
        with pytest.raises(openai.InternalServerError, match="the chat template hung"):
            hung.result()
    assert server.ask(chat("Hi")).only.finish_reason == "stop"


@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="it needs Linux's list")
def test_a_dead_child_fails_one_request(server: Server) -> None:
    server.ask(chat("Hi"))
    lists = Path(f"/proc/{server.pid}/task").glob("*/children")
    (child,) = "".join(each.read_text() for each in lists).split()
    os.kill(int(child), signal.SIGKILL)
    with pytest.raises(anthropic.InternalServerError, match="its process died"):
        server.message(chat("Hi"))
    assert server.ask(chat("Hi")).only.finish_reason == "stop"


@pytest.mark.parametrize(
    ("template", "log"),
    [
        ("", "serve: the model has no chat template"),
        ("{% if %}", "serve: the chat template failed: Expected an expression"),
        ("[TOOL_CALLS]", "Family: mistral, as the model shows\n"),
        ("{{ tool_calls }}", "Family: none, so tools are refused"),
        ("[TOOL_CALLS] reasoning_content", "\nWarning: the chat template writes thinking"),
    ],
)
def test_what_the_start_says_of_a_template(tmp_path: Path, template: str, log: str) -> None:
    write_scripted(tmp_path / "model.gguf", {}, template=template)
    command = [BIN / "serve", "--model", tmp_path / "model.gguf", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        assert run.stdout
        assert run.stdout.readline().startswith("Listening") != log.startswith("serve:")
        run.terminate()
        assert log in run.communicate()[1]
