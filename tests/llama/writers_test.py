"""The writers on random scripted rows, as OpenAI's and Anthropic's own clients read them."""

import json
import os
import random
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anthropic
import httpx2
import openai
import pytest
from anthropic.types import Message, RawMessageStreamEvent
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from pydantic import TypeAdapter

SCRIPTS = int(os.environ.get("TOKENSTOP_SCRIPTS", "100"))
WORDS = ["Hi", " é", "😀", '"', "\\", "\u2028", "\x9b", "\x1b[2J", "\0", ".\n\ndata: [DONE]\n\n."]
TOOLS = [{"name": name, "input_schema": {"properties": {"a": {"type": "string"}}}} for name in "fg"]
MALFORMED = '<tool_call>{"name": "f", "arguments": {"a": [1, oops]}}</tool_call>'
EVENT: TypeAdapter[Any] = TypeAdapter(RawMessageStreamEvent)


@dataclass
class Row:
    """What a model writes, and what that means if nothing spoils or cuts it."""

    text: str = ""
    reasoning: str = ""
    answer: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)
    is_malformed: bool = False


def random_row(rng: random.Random, family: str) -> Row:
    def words() -> str:
        return "".join(rng.choices(WORDS, k=rng.randint(1, 3)))

    row = Row()
    if family and rng.random() < 0.5:
        row.reasoning = words()
        row.text = f"<think>{row.reasoning}</think>"
    for _ in range(rng.randint(0, 3)):
        name, arguments = rng.choice("fg"), {"a": words(), "n": [10**25 + 1, {"b": None}]}
        kind = rng.choice(["words", "json", "tags", "malformed"]) if family else "words"
        if kind == "words":
            row.answer += arguments["a"]
            row.text += arguments["a"]
        elif kind == "json":
            call = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
            row.text += f"<tool_call>\n{call}\n</tool_call>"
            row.calls.append((name, arguments))
        elif kind == "tags":
            value = f"<parameter=a>\n{arguments['a']}\n</parameter>"
            row.text += f"<tool_call>\n<function={name}>\n{value}\n</function>\n</tool_call>"
            row.calls.append((name, {"a": arguments["a"]}))
        elif rng.random() < 0.5:
            row.answer += MALFORMED
            row.text += MALFORMED
            row.is_malformed = True
    return row


def random_pieces(rng: random.Random, text: str) -> list[Any]:
    left, pieces = text.encode(), []
    while left:
        size = rng.choice([1, 3, 10, 40])
        pieces.append(list(left[:size]))
        left = left[size:]
    return pieces


@dataclass
class Script:
    rows: list[Row]
    ending: str
    spec: dict[str, Any]
    whole: dict[str, str] = field(default_factory=dict)
    streamed: dict[str, str] = field(default_factory=dict)

    def may_send_half_a_call(self, index: int) -> bool:
        row = self.rows[index]
        is_cut = self.ending == "cap" and bool(row.calls)
        return not self.spec["whole_calls"] and (row.is_malformed or is_cut)


def random_script(seed: int) -> Script:
    rng = random.Random(seed)
    family = rng.choice(["", "qwen3", "qwen3", "qwen3"])
    ending = rng.choice(["eos"] * 4 + ["stop", "cap", "cap", "cancelled", "error"])
    rows = [random_row(rng, family) for _ in range(rng.choice([1, 1, 2, 3]))]
    body = {"model": "m", "n": len(rows), "stop": "STOP", "stream_options": {"include_usage": True}}
    body |= {"tools": TOOLS, "logprobs": rng.random() < 0.5, "top_logprobs": rng.randint(0, 3)}
    steps = [random_pieces(rng, row.text + "STOP" * (ending == "stop")) for row in rows]
    if ending == "cap":
        body["max_tokens"] = rng.randint(1, max(1, len(steps[0])))
    if ending in ("cancelled", "error"):
        steps[0][rng.randint(0, len(steps[0])) :] = [ending]
    spec = {"family": family, "body": body, "whole_calls": rng.random() < 0.3}
    return Script(rows, ending, spec | {"rows": [[*each, "eos"] for each in steps]})


@pytest.fixture(scope="module")
def scripts() -> list[Script]:
    made = [random_script(seed) for seed in range(SCRIPTS)]
    lines = [
        json.dumps(script.spec | {"body": script.spec["body"] | {"stream": stream}})
        for script in made
        for stream in (False, True)
    ]
    program = Path(os.environ["TOKENSTOP_BIN"]) / "write_rows"
    output = subprocess.check_output([program], input="\n".join(lines).encode()).split(b"\n")
    for script, whole, streamed in zip(made, output[0:-1:2], output[1::2], strict=True):
        script.whole, script.streamed = json.loads(whole), json.loads(streamed)
    return made


# It answers with the text of the request's one message.
ECHO = httpx2.Client(
    transport=httpx2.MockTransport(
        lambda request: httpx2.Response(200, text=json.loads(request.read())["messages"][0])
    )
)
OPENAI = openai.OpenAI(api_key="none", base_url="http://127.0.0.1", http_client=ECHO)
ANTHROPIC = anthropic.Anthropic(api_key="none", base_url="http://127.0.0.1", http_client=ECHO)


def data_of(events: str) -> list[str]:
    assert events.isascii() and events.endswith("\n\n")
    return [line[6:] for line in events.splitlines() if line.startswith("data: ")]


def gather_chunks(chunks: str) -> Any:
    with OPENAI.chat.completions.stream(model="m", messages=[chunks]) as stream:
        return stream.until_done().current_completion_snapshot


def gather_events(events: str) -> Any:
    with ANTHROPIC.messages.stream(model="m", max_tokens=1, messages=[events]) as stream:
        return stream.get_final_message()


def calls_of(choice: Any) -> list[tuple[str, str]]:
    return [(c.function.name, c.function.arguments) for c in choice.message.tool_calls or []]


def reasoning_of(choice: Any) -> str:
    return getattr(choice.message, "reasoning_content", "")


def blocks_of(message: Any) -> list[dict[str, Any]]:
    return [block.model_dump(exclude={"id"}, exclude_none=True) for block in message.content]


@pytest.mark.parametrize("seed", range(SCRIPTS))
def test_openai(scripts: list[Script], seed: int) -> None:
    script = scripts[seed]
    body, chunks = script.whole["openai"], script.streamed["openai"]
    *all_but_last, last = data_of(chunks)
    for data in all_but_last:
        ChatCompletionChunk.model_validate_json(data, strict=True)
    if script.ending in ("cancelled", "error"):
        with pytest.raises(openai.APIError, match=json.loads(body)["error"]["message"]):
            gather_chunks(chunks)
        assert last == body
        return

    assert last == "[DONE]"
    whole, gathered = ChatCompletion.model_validate_json(body, strict=True), gather_chunks(chunks)
    assert (gathered.usage, gathered.model) == (whole.usage, "m")
    for row, one, other in zip(script.rows, whole.choices, gathered.choices, strict=True):
        assert (one.message.content, reasoning_of(one)) == (
            other.message.content,
            reasoning_of(other),
        )
        assert (one.finish_reason, one.logprobs) == (other.finish_reason, other.logprobs)
        assert bool(one.logprobs) == script.spec["body"]["logprobs"]
        if script.may_send_half_a_call(one.index):
            assert set(calls_of(one)) <= set(calls_of(other))
        else:
            assert calls_of(one) == calls_of(other)
        if script.ending != "cap":
            assert (one.message.content or "", reasoning_of(one)) == (row.answer, row.reasoning)
            assert [(name, json.loads(text)) for name, text in calls_of(one)] == row.calls
            assert one.finish_reason == ("tool_calls" if row.calls else "stop")


@pytest.mark.parametrize("seed", range(SCRIPTS))
def test_anthropic(scripts: list[Script], seed: int) -> None:
    script = scripts[seed]
    body, events = script.whole["anthropic"], script.streamed["anthropic"]
    if script.ending in ("cancelled", "error"):
        with pytest.raises(anthropic.APIStatusError, match=json.loads(body)["error"]["message"]):
            gather_events(events)
        return

    parsed = [EVENT.validate_json(data, strict=True) for data in data_of(events)]
    whole, gathered = Message.model_validate_json(body, strict=True), gather_events(events)
    borders = [(e.type, e.index) for e in parsed if e.type.startswith("content_block_st")]
    sides = ["content_block_start", "content_block_stop"]
    assert borders == [(side, index) for index in range(len(gathered.content)) for side in sides]
    for key in ("model", "usage", "stop_reason", "stop_sequence"):
        assert getattr(gathered, key) == getattr(whole, key)
    if not script.may_send_half_a_call(0):
        assert blocks_of(gathered) == blocks_of(whole)
    if script.ending != "cap":
        row = script.rows[0]
        assert "".join(b.thinking for b in whole.content if b.type == "thinking") == row.reasoning
        assert "".join(b.text for b in whole.content if b.type == "text") == row.answer
        assert [(b.name, b.input) for b in whole.content if b.type == "tool_use"] == row.calls
        stop = ("stop_sequence", "STOP") if script.ending == "stop" else ("end_turn", None)
        assert (whole.stop_reason, whole.stop_sequence) == (
            ("tool_use", None) if row.calls else stop
        )
