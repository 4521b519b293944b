"""The example server on models that call tools and think, with both clients."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from serving import Choice, Server, blocks, chat, serve

MODELS = Path(os.environ["TOKENSTOP_MODELS"])
os.environ["SOURCE_DATE_EPOCH"] = "1750075200"  # SmolLM3's template writes the date

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "get_weather", "description": "The weather in a city"}
OPENAI_TOOLS = [{"type": "function", "function": WEATHER | {"parameters": CITY}}]
ANTHROPIC_TOOLS = [WEATHER | {"input_schema": CITY}]
QUESTION = chat("Weather in Paris and in Tokyo?")
CALLS = [("get_weather", {"city": "Paris"}), ("get_weather", {"city": "Tokyo"})]
RESULTS = ["18 C, rain", "27 C, sun"]
BRIEF = "Think in one sentence. Be brief."  # in place of SmolLM3's own, of 200 tokens


@pytest.fixture(scope="module")
def granite() -> Iterator[Server]:
    with serve(
        MODELS / "granite-4.0-350m/model.gguf", "--slots", "1", "--context", "512"
    ) as server:
        yield server


@pytest.fixture(scope="module")
def smollm3() -> Iterator[Server]:
    with serve(MODELS / "SmolLM3-3B/model.gguf", "--slots", "2", "--context", "512") as server:
        yield server


def test_granite_is_openais_agent(granite: Server) -> None:
    streamed = granite.stream(QUESTION, tools=OPENAI_TOOLS, max_tokens=80).only
    assert streamed == Choice(calls=CALLS, finish_reason="tool_calls")
    assert all(len(fragments) > 3 for fragments in streamed.fragments)
    message = granite.complete(QUESTION, tools=OPENAI_TOOLS, max_tokens=80).choices[0].message
    calls: list[Any] = message.tool_calls or []
    assert [(call.function.name, json.loads(call.function.arguments)) for call in calls] == CALLS

    results = [
        {"role": "tool", "tool_call_id": call.id, "content": result}
        for call, result in zip(calls, RESULTS, strict=True)
    ]
    history = [*QUESTION, message, *results]
    answer = granite.ask_both_ways(history, tools=OPENAI_TOOLS, max_tokens=80).only
    assert ("18" in answer.content, "27" in answer.content) == (True, True), answer
    assert answer.finish_reason == "stop"


def test_granite_is_anthropics_agent(granite: Server) -> None:
    streamed, fragments = granite.stream_message(QUESTION, tools=ANTHROPIC_TOOLS)
    assert len(fragments) > 6
    whole = granite.message(QUESTION, tools=ANTHROPIC_TOOLS)
    for message in (streamed, whole):
        assert (blocks(message), message.stop_reason) == (CALLS, "tool_use")

    uses: list[Any] = whole.content
    results = [
        {"type": "tool_result", "tool_use_id": use.id, "content": result}
        for use, result in zip(uses, RESULTS, strict=True)
    ]
    turns = [{"role": "assistant", "content": uses}, {"role": "user", "content": results}]
    answer = granite.message_both_ways([*QUESTION, *turns], tools=ANTHROPIC_TOOLS)
    ((kind, text),) = blocks(answer)
    assert (kind, "18" in text, "27" in text, answer.stop_reason) == (
        "text",
        True,
        True,
        "end_turn",
    )


def test_granite_meets_a_cap_inside_a_call(granite: Server) -> None:
    openais = {"tools": OPENAI_TOOLS, "max_tokens": 15}
    assert granite.ask(QUESTION, **openais).only == Choice(finish_reason="length")
    half = Choice(calls=[("get_weather", None)], finish_reason="length")
    assert granite.stream(QUESTION, **openais).only == half

    anthropics = {"tools": ANTHROPIC_TOOLS, "max_tokens": 15}
    whole = granite.message(QUESTION, **anthropics)
    streamed, _ = granite.stream_message(QUESTION, **anthropics)
    assert (whole.content, [block.type for block in streamed.content]) == ([], ["tool_use"])
    assert whole.stop_reason == streamed.stop_reason == "max_tokens"


def ask_each_client(
    server: Server, messages: list[Any], streaming: str, budget: int, **body: object
) -> list[Choice]:
    """One client streams and the other does not, in one batch, since this model is slow."""

    def openais() -> Choice:
        ask = server.stream if streaming == "openai" else server.ask
        system = {"role": "system", "content": BRIEF}
        return ask([system, *messages], thinking_token_budget=budget, **body).only

    def anthropics() -> Choice:
        own = body | {"system": BRIEF, "thinking": {"type": "enabled", "budget_tokens": budget}}
        own |= {"tools": ANTHROPIC_TOOLS} if "tools" in body else {}
        if streaming == "anthropic":
            message, _ = server.stream_message(messages, **own)
        else:
            message = server.message(messages, **own)
        (kind, thought), *others = blocks(message)
        assert kind == "thinking"
        text = "".join(value for name, value in others if name == "text")
        calls = [each for each in others if each[0] != "text"]
        reasons = {"end_turn": "stop", "stop_sequence": "stop", "tool_use": "tool_calls"}
        return Choice(text, thought, calls, finish_reason=reasons.get(message.stop_reason or ""))

    with ThreadPoolExecutor() as pool:
        choices = [each.result() for each in [pool.submit(openais), pool.submit(anthropics)]]
    print(*choices, sep="\n")
    assert not any("think>" in choice.reasoning + choice.content for choice in choices)
    return choices


def test_smollm3_thinks_apart_from_its_answer_and_past_a_stop(smollm3: Server) -> None:
    # The prefill makes short paragraphs likely, and leaves little to think about.
    question = chat("What is (2+2)*3?", "<think>\nTwo steps.\n\nFirst, 2+2=4.\n\nThen, 4*3=")
    body = {"stop_sequences": ["\n\n"], "max_tokens": 60}
    for choice in ask_each_client(smollm3, question, "anthropic", 25, **body):
        assert "\n\n" in choice.reasoning
        assert choice.content.strip() and "\n\n" not in choice.content
        assert choice.finish_reason == "stop"


def test_smollm3_answers_after_a_budget(smollm3: Server) -> None:
    question = chat("What is the capital of France?")
    for choice in ask_each_client(smollm3, question, "openai", 10, max_tokens=30):
        assert 0 < len(choice.reasoning.split()) <= 10
        assert "Paris" in choice.content and choice.finish_reason == "stop"


def test_smollm3_calls_after_thinking(smollm3: Server) -> None:
    body = {"tools": OPENAI_TOOLS, "max_tokens": 70}
    for choice in ask_each_client(smollm3, chat("Weather in Paris?"), "openai", 29, **body):
        assert "Paris" in choice.reasoning
        assert (choice.calls, choice.finish_reason) == (CALLS[:1], "tool_calls")
