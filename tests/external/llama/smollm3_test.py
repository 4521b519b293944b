"""The example server on a model that thinks. It is slow on a CPU, so it gets few requests."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from serving import Server, blocks, chat, serve

os.environ["SOURCE_DATE_EPOCH"] = "1750075200"  # its template writes the date

BRIEF = "Think in one sentence. Be brief."  # in place of its own, of 200 tokens
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


@pytest.fixture(scope="module")
def server() -> Iterator[Server]:
    model = Path(os.environ["TOKENSTOP_MODELS"]) / "SmolLM3-3B/model.gguf"
    with serve(model, "--slots", "1", "--context", "512") as running:
        yield running


def test_it_answers_after_a_budget(server: Server) -> None:
    messages = [{"role": "system", "content": BRIEF}, *chat("What is the capital of France?")]
    choice = server.stream(messages, thinking_token_budget=8, max_tokens=30).only
    assert 0 < len(choice.reasoning.split()) <= 8
    assert "Paris" in choice.content and choice.finish_reason == "stop"
    assert "think>" not in choice.reasoning + choice.content


def test_it_makes_a_required_call_after_its_thinking(server: Server) -> None:
    message = server.message(
        chat("Weather in Paris?"),
        system=BRIEF,
        thinking={"type": "enabled", "budget_tokens": 8},
        tools=[
            {"name": "get_weather", "description": "The weather in a city", "input_schema": CITY}
        ],
        tool_choice={"type": "any"},
        max_tokens=50,
    )
    (kind, _), call = blocks(message)
    assert (kind, call) == ("thinking", ("get_weather", {"city": "Paris"}))
