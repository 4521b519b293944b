"""The writers on random scripted rows, as OpenAI's and Anthropic's own clients read them."""

import functools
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
from openai.types import Completion
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

SCRIPTS = int(os.environ.get("TOKENSTOP_SCRIPTS", "100"))
WORDS = ["Hi", " é", "😀", '"', "\\", "\u2028", "\x9b", "\x1b[2J", "\0", ".\n\ndata: [DONE]\n\n."]
SCHEMA = {"properties": {"a": {"type": "string"}}}
TOOLS = {
    "chat": [{"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in "fg"],
    "messages": [{"name": name, "input_schema": SCHEMA} for name in "fg"],
    "responses": [{"type": "function", "name": name, "parameters": SCHEMA} for name in "fg"],
}
MALFORMED = '<tool_call>{"name": "f", "arguments": {"a": [1, oops]}}</tool_call>'
EVENT: TypeAdapter[Any] = TypeAdapter(RawMessageStreamEvent)
RESPONSE_EVENT: TypeAdapter[Any] = TypeAdapter(ResponseStreamEvent)


@dataclass
class Row:
    """What a model writes, and what that means if nothing spoils or cuts it."""

    text: str = ""
    reasoning: str = ""
    answer: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)
    is_malformed: bool = False


def random_row(rng: random.Random, has_parts: bool) -> Row:
    def words() -> str:
        return "".join(rng.choices(WORDS, k=rng.randint(1, 3)))

    row = Row()
    if has_parts and rng.random() < 0.5:
        row.reasoning = words()
        row.text = f"<think>{row.reasoning}</think>"
    for _ in range(rng.randint(0, 3)):
        name, arguments = rng.choice("fg"), {"a": words(), "n": [10**25 + 1, {"b": None}]}
        kind = rng.choice(["words", "json", "tags", "malformed"]) if has_parts else "words"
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
    whole: str = ""
    streamed: str = ""

    @property
    def fails(self) -> bool:
        return self.ending in ("cancelled", "error")

    def may_send_half_a_call(self, index: int) -> bool:
        is_cut = self.ending == "cap" and bool(self.rows[index].calls)
        return self.spec["body"]["tool_stream"] and is_cut


def random_body(rng: random.Random, api: str) -> dict[str, Any]:
    """All but the tools and the cap."""
    messages = [{"role": "user", "content": "Hi"}]
    choices = {"n": rng.choice([1, 1, 2, 3]), "stream_options": {"include_usage": True}}
    logprobs = {"logprobs": True, "top_logprobs": rng.randint(0, 3)}
    return {"model": "m"} | {
        "chat": {"messages": messages, "stop": "STOP"} | choices | rng.choice([{}, logprobs]),
        "messages": {"messages": messages, "stop_sequences": ["STOP"]},
        "responses": {"input": "Hi"},
        "completions": {"prompt": "Hi", "stop": "STOP", "logprobs": rng.choice([None, 0, 3])}
        | choices,
    }[api]


def random_script(api: str, seed: int) -> Script:
    rng = random.Random(seed)
    has_parts = api != "completions" and rng.random() < 0.75
    endings = ["eos"] * 4 + ["cap", "cap", "cancelled", "error"] + ["stop"] * (api != "responses")
    ending, body = rng.choice(endings), random_body(rng, api)
    rows = [random_row(rng, has_parts) for _ in range(body.get("n", 1))]
    steps = [random_pieces(rng, row.text + "STOP" * (ending == "stop")) for row in rows]
    cap = rng.randint(1, max(1, len(steps[0]))) if ending == "cap" else 9999
    body["max_output_tokens" if api == "responses" else "max_tokens"] = cap
    if ending in ("cancelled", "error"):
        steps[0][rng.randint(0, len(steps[0])) :] = [ending]
    if has_parts:
        body["tools"] = TOOLS[api]
    body["tool_stream"] = rng.random() < 0.5 and not any(row.is_malformed for row in rows)
    spec = {"family": "qwen3" if has_parts else "plain", "api": api, "body": body}
    return Script(rows, ending, spec | {"rows": [[*each, "eos"] for each in steps]})


@functools.cache
def scripts(api: str) -> list[Script]:
    made = [random_script(api, seed) for seed in range(SCRIPTS)]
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


# It answers with the text that the request gives as its model.
ECHO = httpx2.Client(
    transport=httpx2.MockTransport(
        lambda request: httpx2.Response(200, text=json.loads(request.read())["model"])
    )
)
OPENAI = openai.OpenAI(api_key="none", base_url="http://127.0.0.1", http_client=ECHO)
ANTHROPIC = anthropic.Anthropic(api_key="none", base_url="http://127.0.0.1", http_client=ECHO)


def data_of(events: str) -> list[str]:
    assert events.isascii() and events.endswith("\n\n")
    return [line[6:] for line in events.splitlines() if line.startswith("data: ")]


def gather_chunks(chunks: str) -> Any:
    with OPENAI.chat.completions.stream(model=chunks, messages=[]) as stream:
        return stream.until_done().current_completion_snapshot


def gather_events(events: str) -> Any:
    with ANTHROPIC.messages.stream(model=events, max_tokens=1, messages=[]) as stream:
        return stream.get_final_message()


def calls_of(choice: Any) -> list[tuple[str, str]]:
    return [(c.function.name, c.function.arguments) for c in choice.message.tool_calls or []]


def reasoning_of(choice: Any) -> str:
    return getattr(choice.message, "reasoning_content", "")


def blocks_of(message: Any) -> list[dict[str, Any]]:
    return [block.model_dump(exclude={"id"}, exclude_none=True) for block in message.content]


@pytest.mark.parametrize("seed", range(SCRIPTS))
def test_chat(seed: int) -> None:
    script = scripts("chat")[seed]
    body, chunks = script.whole, script.streamed
    *all_but_last, last = data_of(chunks)
    for data in all_but_last:
        ChatCompletionChunk.model_validate_json(data, strict=True)
    if script.fails:
        with pytest.raises(openai.APIError, match=json.loads(body)["error"]["message"]):
            gather_chunks(chunks)
        assert last == body and isinstance(json.loads(body)["error"]["code"], str)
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
        assert bool(one.logprobs) == ("logprobs" in script.spec["body"])
        if script.may_send_half_a_call(one.index):
            assert set(calls_of(one)) <= set(calls_of(other))
        else:
            assert calls_of(one) == calls_of(other)
        if script.ending != "cap":
            assert (one.message.content or "", reasoning_of(one)) == (row.answer, row.reasoning)
            assert [(name, json.loads(text)) for name, text in calls_of(one)] == row.calls
            assert one.finish_reason == ("tool_calls" if row.calls else "stop")


@pytest.mark.parametrize("seed", range(SCRIPTS))
def test_messages(seed: int) -> None:
    script = scripts("messages")[seed]
    body, events = script.whole, script.streamed
    if script.fails:
        with pytest.raises(anthropic.APIStatusError, match=json.loads(body)["error"]["message"]):
            gather_events(events)
        return

    all_but_pings = [data for data in data_of(events) if json.loads(data) != {"type": "ping"}]
    parsed = [EVENT.validate_json(data, strict=True) for data in all_but_pings]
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


def items_of(items: Any) -> list[tuple[str, Any]]:
    """Each is ("reasoning", text), ("message", text) or a call's name and arguments."""
    return [
        (item.name, item.arguments)
        if item.type == "function_call"
        else (item.type, "".join(part.text for part in item.content))
        for item in items
    ]


@pytest.mark.parametrize("seed", range(SCRIPTS))
def test_responses(seed: int) -> None:
    script = scripts("responses")[seed]
    if script.fails:
        with (
            pytest.raises(openai.APIError, match=json.loads(script.whole)["error"]["message"]),
            OPENAI.responses.stream(model=script.streamed, input="") as stream,
        ):
            stream.until_done()
        return

    parsed = [RESPONSE_EVENT.validate_json(data, strict=True) for data in data_of(script.streamed)]
    assert [event.sequence_number for event in parsed] == list(range(len(parsed)))
    whole, last = Response.model_validate_json(script.whole, strict=True), parsed[-1].response
    assert (last.status, last.usage) == (whole.status, whole.usage)
    done = items_of(event.item for event in parsed if event.type == "response.output_item.done")
    assert done == items_of(last.output)

    gathered = [""] * len(done)  # by the client's own snapshots, where it keeps them
    with OPENAI.responses.stream(model=script.streamed, input="") as stream:
        for event in stream:
            if event.type == "response.reasoning_text.delta":
                gathered[event.output_index] += event.delta
            elif event.type.endswith(".delta"):
                gathered[event.output_index] = event.snapshot
        if whole.status == "completed":
            assert items_of(stream.get_final_response().output) == items_of(whole.output)
    assert gathered == [text for _, text in done]
    if not script.may_send_half_a_call(0):
        assert done == items_of(whole.output)
    if script.ending != "cap":
        row = script.rows[0]
        assert (whole.status, whole.output_text) == ("completed", row.answer)
        assert "".join(text for kind, text in done if kind == "reasoning") == row.reasoning
        assert [(name, json.loads(text)) for name, text in done if name in "fg"] == row.calls


@pytest.mark.parametrize("seed", range(SCRIPTS))
def test_completions(seed: int) -> None:
    script = scripts("completions")[seed]
    chunks = OPENAI.completions.create(model=script.streamed, prompt="", stream=True)
    if script.fails:
        with pytest.raises(openai.APIError, match=json.loads(script.whole)["error"]["message"]):
            list(chunks)
        return

    # The package has no accumulator for these.
    *earlier, last = chunks
    whole = Completion.model_validate_json(script.whole, strict=True)
    assert (data_of(script.streamed)[-1], last.usage) == ("[DONE]", whole.usage)
    for row, choice in zip(script.rows, whole.choices, strict=True):
        parts = [each for chunk in earlier for each in chunk.choices if each.index == choice.index]
        assert "".join(part.text for part in parts) == choice.text
        assert [part.finish_reason for part in parts if part.finish_reason] == [
            choice.finish_reason
        ]
        assert bool(choice.logprobs) == (script.spec["body"]["logprobs"] is not None)
        for key, values in choice.logprobs or []:
            assert [
                v for part in parts if part.logprobs for v in getattr(part.logprobs, key)
            ] == values
        if script.ending != "cap":
            assert (choice.text, choice.finish_reason) == (row.answer, "stop")
