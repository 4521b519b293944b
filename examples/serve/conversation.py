"""Reads the body of either API into the messages and tools that a chat template expects."""

import contextlib
import json
from dataclasses import dataclass, replace
from typing import Any, NoReturn

Json = dict[str, Any]


class Refused(Exception):
    """Its message is fit for an HTTP 400."""


@dataclass
class Field:
    """A JSON value, which is None if it is missing, and its place. Errors name both."""

    value: Any
    place: str = ""

    def refuse(self, why: str) -> NoReturn:
        shown = "missing" if self.value is None else json.dumps(self.value)
        shown = shown if len(shown) <= 60 else shown[:60] + "..."
        raise Refused(f"request: {self.place} is {shown}, but {why}")

    def __getitem__(self, key: str) -> "Field":
        return Field(self.object().get(key), f"{self.place}.{key}".lstrip("."))

    def object(self) -> Json:
        if not isinstance(self.value, dict | None):
            self.refuse("must be an object")
        return self.value or {}

    def items(self) -> list["Field"]:
        if not isinstance(self.value, list | None):
            self.refuse("must be a list")
        return [Field(item, f"{self.place}[{at}]") for at, item in enumerate(self.value or [])]

    def text(self, absent: str | None = None) -> str:
        value = absent if self.value is None else self.value
        return value if isinstance(value, str) else self.refuse("must be a string")

    def one_of(self, *names: str) -> str:
        if self.value not in names:
            self.refuse("must be " + " or ".join(map(json.dumps, names)))
        return self.text()

    def parts(self) -> list["Field"]:
        """Those of a message's content, where a string stands for one part of text."""
        if isinstance(self.value, list):
            return self.items()
        return [Field({"type": "text", "text": self.text("")}, self.place)]


@dataclass
class Conversation:
    messages: list[Json]
    tools: list[Json]
    variables: Json  # the template's others, such as enable_thinking
    prefill: str

    def marked(self, mark: str) -> "Conversation":
        """The same with `mark` after each message's text, and after the tools."""
        messages = [each | {"content": each["content"] + mark} for each in self.messages]
        schema = {"type": "object", "properties": {}, "required": []}
        last_tool = function({"name": mark, "description": mark, "parameters": schema})
        return replace(self, messages=messages, tools=self.tools and [*self.tools, last_tool])


def function(fields: Json) -> Json:
    return {"type": "function", "function": fields}


def text_of(content: Field, *kinds: str) -> str:
    """In both APIs, a part has its text under the name of its type."""
    return "".join(part[part["type"].one_of("text", *kinds)].text() for part in content.parts())


def turn(role: str, content: str, **others: object) -> Json:
    """Templates ask whether a key is there, so an empty one is left out."""
    return {"role": role, "content": content} | {k: v for k, v in others.items() if v}


def openai_call(call: Field) -> Json:
    """Templates want the arguments as an object. Those of a call that was cut stay text."""
    arguments = call["function"]["arguments"].text("") or "{}"
    with contextlib.suppress(ValueError):
        arguments = json.loads(arguments)
    fields = {"name": call["function"]["name"].text(), "arguments": arguments}
    return {"id": call["id"].text("")} | function(fields)


def openai_turn(message: Field) -> Json:
    role = message["role"].one_of("system", "developer", "user", "assistant", "tool")
    return turn(
        "system" if role == "developer" else role,
        text_of(message["content"], "refusal") or message["refusal"].text(""),
        name=message["name"].text(""),
        reasoning_content=message["reasoning_content"].text("") or message["reasoning"].text(""),
        tool_calls=[openai_call(call) for call in message["tool_calls"].items()],
        tool_call_id=message["tool_call_id"].text(""),
    )


def from_openai(body: Field) -> Conversation:
    variables: Json = {}
    if effort := body["reasoning_effort"].text(""):
        variables = {"reasoning_effort": effort} | thinking(effort != "none")
    return conversation(body, [openai_turn(each) for each in body["messages"].items()], variables)


def anthropic_turns(message: Field) -> list[Json]:
    """Each of a user's tool results is a turn of its own."""
    role = message["role"].one_of("user", "assistant", "system")
    text, thought, calls, results = "", "", [], []
    for block in message["content"].parts():
        kind = block["type"].one_of(
            "text", "thinking", "redacted_thinking", "tool_use", "tool_result"
        )
        if kind == "text":
            text += block["text"].text()
        elif kind == "thinking":
            thought += block["thinking"].text()
        elif kind == "tool_use":
            fields = {"name": block["name"].text(), "arguments": block["input"].object()}
            calls.append({"id": block["id"].text()} | function(fields))
        elif kind == "tool_result":
            call_id = block["tool_use_id"].text()
            results.append(turn("tool", text_of(block["content"]), tool_call_id=call_id))
    if results and not text:
        return results
    return [*results, turn(role, text, reasoning_content=thought, tool_calls=calls)]


def from_anthropic(body: Field) -> Conversation:
    system = text_of(body["system"])
    messages = [turn("system", system)] if system else []
    for message in body["messages"].items():
        messages += anthropic_turns(message)
    mode = body["thinking"]["type"].text("")
    return conversation(body, messages, thinking(mode != "disabled") if mode else {})


def thinking(is_on: bool) -> Json:
    """Templates have two names for this switch."""
    return {"enable_thinking": is_on, "thinking": is_on}


def tools_of(body: Field) -> list[Json]:
    """The server has checked them. One with no name is a provider's own, and is left out."""
    if body["tool_choice"].value in ("none", {"type": "none"}):
        return []
    tools = []
    for entry in body["tools"].items():
        tool = entry["function"].object() or entry["custom"].object() or entry.object()
        if "name" in tool:
            schema = tool.get("input_schema") or tool.get("parameters") or {}
            fields = {"name": tool["name"], "description": tool.get("description") or ""}
            tools.append(function(fields | {"parameters": schema}))
    return tools


def conversation(body: Field, messages: list[Json], variables: Json) -> Conversation:
    """If the last message is the assistant's, it is a prefill: the model goes on from its end."""
    if not body["messages"].items():
        body["messages"].refuse("must hold at least one message")
    prefill = ""
    if messages[-1]["role"] == "assistant" and "tool_calls" not in messages[-1]:
        prefill = messages.pop()["content"]
    if messages and "tool_calls" in messages[-1]:
        raise Refused("request: the last tool calls have no results after them")

    names: dict[str, str] = {}  # some templates say which tool a result is from
    for message in messages:
        names |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls", [])}
        if message.get("tool_call_id") in names:
            message.setdefault("name", names[message["tool_call_id"]])
    variables = variables | body["chat_template_kwargs"].object()
    return Conversation(messages, tools_of(body), variables, prefill)
