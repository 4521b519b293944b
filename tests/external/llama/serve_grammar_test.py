"""The example server obeys a constraint, on a model that would write something else."""

import json
from collections.abc import Iterator
from typing import Any

import openai
import pytest
from serving import Server, blocks, chat, serve
from tiny_models import write_scripted

SCRIPTS = {"@prose": ["Well,", " no."], "@think": ["<think>", "Hm,", " hm,", " hmm"]}
SCHEMA = {
    "type": "object",
    "properties": {"unit": {"const": "°C"}},
    "required": ["unit"],
    "additionalProperties": False,
}
VALUE = {"unit": "°C"}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in "fg"]


def format_of(schema: object) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    path = tmp_path_factory.mktemp("models") / "grammar.gguf"
    write_scripted(path, SCRIPTS)
    with serve(path) as running:
        yield running


def test_each_choice_has_its_own_place_in_the_grammar(server: Server) -> None:
    body = {"n": 5, "temperature": 1, "seed": 1, "thinking_token_budget": 3}
    answer = server.ask(chat("@prose"), response_format=format_of(SCHEMA), **body)
    assert [json.loads(choice.content) for choice in answer.choices] == [VALUE] * 5


def test_a_named_call_in_each_api(server: Server) -> None:
    named = {"type": "function", "function": {"name": "g"}}
    assert server.ask_both_ways(chat("@prose"), tools=TOOLS, tool_choice=named).only.calls == [
        ("g", VALUE)
    ]

    tools: Any = [{"name": name, "input_schema": SCHEMA} for name in "fg"]
    message = server.message(chat("@prose"), tools=tools, tool_choice={"type": "tool", "name": "g"})
    assert blocks(message) == [("g", VALUE)]

    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in "fg"]
    call: Any = server.client.responses.create(
        model="any", input="@prose", tools=tools, tool_choice={"type": "function", "name": "g"}
    ).output[-1]
    assert (call.name, json.loads(call.arguments)) == ("g", VALUE)


def test_a_budget_closes_the_thinking_and_the_grammar_goes_on(server: Server) -> None:
    body = {"response_format": format_of(SCHEMA), "thinking_token_budget": 2}
    choice = server.ask(chat("@think"), **body).only
    assert (choice.reasoning.strip(), json.loads(choice.content)) == ("Hm, hm,", VALUE)


@pytest.mark.parametrize("body", [{"min_tokens": 90}, {"ignore_eos": True}])
def test_what_would_keep_a_grammar_from_ending_is_refused(server: Server, body: Any) -> None:
    with pytest.raises(openai.BadRequestError, match=next(iter(body))):
        server.ask(chat("@prose"), response_format=format_of(SCHEMA), **body)


def test_a_strict_tool_leaves_the_answer_free(server: Server) -> None:
    broken = {"type": "object", "properties": {"a": {"$ref": "#/nowhere"}}, "required": ["a"]}
    strict = [{"type": "function", "function": {"name": "f", "parameters": broken, "strict": True}}]
    assert server.ask(chat("@prose"), tools=strict).only.content == "Well, no."
