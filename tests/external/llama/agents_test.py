"""Clients and agent frameworks, on their defaults, against the example server and Granite."""

import asyncio
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import agents
import anthropic
import langchain_core.messages
import langchain_openai
import pydantic
import pydantic_ai
import pytest
from serving import Choice, Server, blocks, chat, serve

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "get_weather", "description": "The weather in a city"}
CLOCK = {"name": "get_time", "description": "The time in a city"}
QUESTION = "Weather in Paris?"
NO_QUESTION = "Say hello to Paris."  # which leads to no call, unless one is forced
FACT = "Give the name and the age as JSON: Ada is 36 years old."


class Person(pydantic.BaseModel):
    name: str
    age: int


ADA = Person(name="Ada", age=36)


def chat_tools(*tools: dict[str, str]) -> list[Any]:
    return [{"type": "function", "function": tool | {"parameters": CITY}} for tool in tools]


def responses_tools(*tools: dict[str, str]) -> list[Any]:
    return [{"type": "function", "parameters": CITY} | tool for tool in tools]


def anthropic_tools(*tools: dict[str, str]) -> list[Any]:
    return [tool | {"input_schema": CITY} for tool in tools]


@pytest.fixture(scope="module")
def server() -> Iterator[Server]:
    """The frameworks find it through the environment, and send nothing anywhere else."""
    model = Path(os.environ["TOKENSTOP_MODELS"]) / "granite-4.0-350m/model.gguf"
    with (
        serve(model, "--slots", "1", "--context", "512") as running,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "LANGSMITH_", "LANGCHAIN_", "LOGFIRE_", "OTEL_")):
                patch.delenv(name)
        patch.setenv("OPENAI_BASE_URL", running.url)
        patch.setenv("OPENAI_API_KEY", "none")
        patch.setenv("no_proxy", "127.0.0.1")
        agents.set_tracing_disabled(True)
        yield running


@pytest.fixture
def get_weather() -> Iterator[Any]:
    """A tool that must be run once, for Paris."""
    cities = []

    def get_weather(city: str) -> str:
        """The weather in a city"""
        cities.append(city)
        return "18 C, rain"

    yield get_weather
    assert cities == ["Paris"]


def test_tool_loop_of_chat(server: Server) -> None:
    question, tools = chat("Weather in Paris and in Tokyo?"), chat_tools(WEATHER)
    streamed = server.stream(question, tools=tools).only
    expected = [("get_weather", {"city": "Paris"}), ("get_weather", {"city": "Tokyo"})]
    assert streamed == Choice(calls=expected, finish_reason="tool_calls")
    message = server.complete(question, tools=tools).choices[0].message
    results = [
        {"role": "tool", "tool_call_id": call.id, "content": result}
        for call, result in zip(message.tool_calls or [], ["18 C, rain", "27 C, sun"], strict=True)
    ]
    answer = server.ask([*question, message, *results], tools=tools)
    assert "18" in answer.only.content and "27" in answer.only.content
    assert (answer.cached_tokens or 0) > 150


def test_tool_loop_of_responses(server: Server, get_weather: Any) -> None:
    responses, tools = server.client.responses, responses_tools(WEATHER)
    with responses.stream(model="any", input=QUESTION, tools=tools) as stream:
        output: Any = stream.get_final_response().output
    result = get_weather(**json.loads(output[-1].arguments))
    item = {"type": "function_call_output", "call_id": output[-1].call_id, "output": result}
    history = [*chat(QUESTION), *output, item]
    assert "18" in responses.create(model="any", input=history, tools=tools).output_text


def test_tool_loop_of_anthropic(server: Server, get_weather: Any) -> None:
    answer = server.anthropic.beta.messages.tool_runner(
        model="any",
        max_tokens=99,
        messages=chat(QUESTION),
        tools=[anthropic.beta_tool(get_weather)],
        stream=True,
    ).until_done()
    assert (answer.stop_reason, "18" in answer.content[0].text) == ("end_turn", True)


def run_agent(question: str, **settings: Any) -> Any:
    return asyncio.run(agents.Runner.run(agents.Agent("Helper", **settings), question)).final_output


@pytest.mark.usefixtures("server")
class TestFrameworks:
    def test_tool_loop_of_openai_agents(self, get_weather: Any) -> None:
        assert "18" in run_agent(QUESTION, tools=[agents.function_tool(get_weather)])

    def test_tool_loop_of_pydantic_ai(self, get_weather: Any) -> None:
        assert (
            "18" in pydantic_ai.Agent("openai:any", tools=[get_weather]).run_sync(QUESTION).output
        )

    def test_tool_loop_of_langchain(self, get_weather: Any) -> None:
        model = langchain_openai.ChatOpenAI(model="any").bind_tools([get_weather])
        message = model.invoke(QUESTION)
        results = [
            langchain_core.messages.ToolMessage(
                get_weather(**call["args"]), tool_call_id=call["id"]
            )
            for call in message.tool_calls
        ]
        assert "18" in model.invoke([("user", QUESTION), message, *results]).content

    def test_output_type_of_openai_agents(self) -> None:
        assert run_agent(FACT, output_type=Person) == ADA

    def test_output_type_of_pydantic_ai(self) -> None:
        assert pydantic_ai.Agent("openai:any", output_type=Person).run_sync(FACT).output == ADA

    def test_with_structured_output(self) -> None:
        model = langchain_openai.ChatOpenAI(model="any").with_structured_output(Person)
        assert model.invoke(FACT) == ADA


def test_parse_in_each_api(server: Server) -> None:
    completion = server.client.chat.completions.parse(
        model="any", messages=chat(FACT), response_format=Person
    )
    assert completion.choices[0].message.parsed == ADA
    response = server.client.responses.parse(model="any", input=FACT, text_format=Person)
    assert response.output_parsed == ADA
    message = server.anthropic.messages.parse(
        model="any", max_tokens=99, messages=chat(FACT), output_format=Person
    )
    assert message.parsed_output == ADA


def test_json_object(server: Server) -> None:
    kind: Any = {"type": "json_object"}
    text = server.ask(chat(FACT), response_format=kind).only.content
    response = server.client.responses.create(model="any", input=FACT, text={"format": kind})
    assert json.loads(text) == json.loads(response.output_text) == ADA.model_dump()


@pytest.mark.parametrize("name", [None, "get_time"], ids=["required", "named"])
def test_a_forced_call_in_each_api(server: Server, name: str | None) -> None:
    choice: Any = {"type": "function", "function": {"name": name}} if name else "required"
    answer = server.ask(chat(NO_QUESTION), tools=chat_tools(WEATHER, CLOCK), tool_choice=choice)

    choice = {"type": "tool", "name": name} if name else {"type": "any"}
    tools = anthropic_tools(WEATHER, CLOCK)
    message = server.message(chat(NO_QUESTION), tools=tools, tool_choice=choice)

    choice = {"type": "function", "name": name} if name else "required"
    output: Any = server.client.responses.create(
        model="any", input=NO_QUESTION, tools=responses_tools(WEATHER, CLOCK), tool_choice=choice
    ).output
    items = [(item.name, json.loads(item.arguments)) for item in output]

    for calls in (answer.only.calls, blocks(message), items):
        assert calls
        for called, arguments in calls:
            assert called in ([name] if name else ["get_weather", "get_time"])
            assert arguments == {"city": "Paris"}


def test_no_call_unless_it_is_forced(server: Server) -> None:
    choice = server.ask(chat(NO_QUESTION), tools=chat_tools(WEATHER, CLOCK), max_tokens=4).only
    assert choice.content and not choice.calls


def test_a_cap_inside_a_call(server: Server) -> None:
    body = {"tools": chat_tools(WEATHER), "max_tokens": 15}
    assert server.stream(chat(QUESTION), **body).only == Choice(finish_reason="length")
    half = Choice(calls=[("get_weather", None)], finish_reason="length")
    assert server.stream(chat(QUESTION), tool_stream=True, **body).only == half
