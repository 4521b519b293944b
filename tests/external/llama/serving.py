"""Starts the example server, and asks it through OpenAI's and Anthropic's own clients."""

import http.client
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import anthropic
import openai
from anthropic.types import Message
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion

BIN = Path(os.environ["TOKENSTOP_BIN"])
CHAT = "/v1/chat/completions"


@dataclass
class Choice:
    content: str = ""
    reasoning: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)
    tokens: list[bytes] = field(default_factory=list)  # those that came with a logprob
    fragments: list[list[str]] = field(default_factory=list, compare=False)  # of each call
    logprobs: list[float] = field(default_factory=list, compare=False)
    finish_reason: str | None = None

    def add(self, choice: Any) -> None:  # a response's choice, or a chunk's
        assert self.finish_reason is None
        message = getattr(choice, "delta", None) or choice.message
        self.content += message.content or ""
        self.reasoning += getattr(message, "reasoning_content", "")
        for call in message.tool_calls or []:
            if call.id:
                self.calls.append((call.function.name, None))
                self.fragments.append([])
            self.fragments[-1].append(call.function.arguments)
            with suppress(ValueError):  # its arguments stay None unless they are ever whole
                self.calls[-1] = (self.calls[-1][0], json.loads("".join(self.fragments[-1])))
        if choice.logprobs:
            self.tokens += [bytes(token.bytes) for token in choice.logprobs.content]
            self.logprobs += [token.logprob for token in choice.logprobs.content]
        self.finish_reason = choice.finish_reason


@dataclass
class Answer:
    choices: list[Choice]
    usage: CompletionUsage | None = field(default=None, compare=False)

    @property
    def counts(self) -> object:
        """All of the usage but the cached tokens, which depend on earlier requests."""
        assert self.usage
        return self.usage.model_dump(exclude={"prompt_tokens_details"})

    @property
    def cached_tokens(self) -> int | None:
        assert self.usage and self.usage.prompt_tokens_details
        return self.usage.prompt_tokens_details.cached_tokens

    @property
    def only(self) -> Choice:
        (choice,) = self.choices
        return choice

    @property
    def tokens(self) -> int:
        assert self.usage
        return self.usage.completion_tokens

    @property
    def reasoning_tokens(self) -> int | None:
        assert self.usage and self.usage.completion_tokens_details
        return self.usage.completion_tokens_details.reasoning_tokens


def chat(question: str, prefill: str | None = None) -> list[Any]:
    messages = [{"role": "user", "content": question}]
    return messages if prefill is None else [*messages, {"role": "assistant", "content": prefill}]


def blocks(message: Message) -> list[tuple[str, Any]]:
    """Each is ("thinking", text), ("text", text) or a call's name and input."""
    return [
        (block.name, block.input)
        if block.type == "tool_use"
        else (block.type, getattr(block, block.type))
        for block in message.content
    ]


def counts(message: Message) -> tuple[int, int]:
    """Anthropic's input tokens are those that were not cached."""
    usage = message.usage
    return usage.input_tokens + (usage.cache_read_input_tokens or 0), usage.output_tokens


def tools_named(*names: str) -> list[Any]:
    return [{"type": "function", "function": {"name": name}} for name in names]


class Server:
    def __init__(self, port: int, pid: int) -> None:
        self.port = port
        self.pid = pid
        self.url = f"http://127.0.0.1:{port}/v1"
        self.anthropic = anthropic.Anthropic(
            base_url=f"http://127.0.0.1:{port}",
            api_key="none",
            max_retries=0,
            timeout=600,
            http_client=anthropic.DefaultHttpxClient(trust_env=False),
        )
        self.client = openai.OpenAI(
            base_url=self.url,
            api_key="none",
            max_retries=0,
            timeout=600,
            http_client=openai.DefaultHttpxClient(trust_env=False),  # and so no proxy
        )

    def complete(self, messages: list[Any], /, **body: object) -> ChatCompletion:
        return self.client.chat.completions.create(model="any", messages=messages, extra_body=body)

    def ask(self, messages: list[Any], /, **body: object) -> Answer:
        response = self.complete(messages, **body)
        ChatCompletion.model_validate(response.to_dict())  # the client itself takes any shape
        answer = Answer([Choice() for _ in response.choices], response.usage)
        for choice in response.choices:
            answer.choices[choice.index].add(choice)
        return answer

    def stream(self, messages: list[Any], /, **body: object) -> Answer:
        answer = Answer([])
        for chunk in self.client.chat.completions.create(
            model="any",
            messages=messages,
            stream=True,
            stream_options={"include_usage": True},
            extra_body=body,
        ):
            type(chunk).model_validate(chunk.to_dict())
            answer.usage = chunk.usage
            for choice in chunk.choices:
                if choice.delta.role == "assistant":
                    answer.choices.append(Choice())
                answer.choices[choice.index].add(choice)
        return answer

    def ask_both_ways(self, messages: list[Any], /, **body: object) -> Answer:
        answer = self.ask(messages, **body)
        streamed = self.stream(messages, **body)
        assert (streamed, streamed.counts) == (answer, answer.counts)
        return answer

    def message(self, messages: list[Any], /, **body: object) -> Message:
        message = self.anthropic.messages.create(
            model="any", max_tokens=400, messages=messages, extra_body=body
        )
        Message.model_validate(message.to_dict())
        return message

    def stream_message(self, messages: list[Any], /, **body: object) -> tuple[Message, list[str]]:
        """With the fragments of its calls' input."""
        with self.anthropic.messages.stream(
            model="any", max_tokens=400, messages=messages, extra_body=body
        ) as stream:
            fragments = [event.partial_json for event in stream if event.type == "input_json"]
            return stream.get_final_message(), fragments

    def message_both_ways(self, messages: list[Any], /, **body: object) -> Message:
        whole, (streamed, _) = self.message(messages, **body), self.stream_message(messages, **body)
        assert (blocks(streamed), counts(streamed)) == (blocks(whole), counts(whole))
        assert streamed.stop_reason == whole.stop_reason
        assert streamed.stop_sequence == whole.stop_sequence
        return whole

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def rows(self) -> int:
        with closing(self.connect()) as connection:
            connection.request("GET", "/health")
            return int(json.load(connection.getresponse())["rows"])

    def wait_for_rows(self, count: int) -> None:
        deadline = time.monotonic() + 20
        while self.rows() != count:
            assert time.monotonic() < deadline, f"{self.rows()} rows, and not {count}"
            time.sleep(0.02)


@contextmanager
def serve(model: Path | str, *options: str, log: IO[str] | None = None) -> Iterator[Server]:
    command = [str(BIN / "serve"), "--model", str(model), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process:
        try:
            assert process.stdout
            address = re.search(r"http://127\.0\.0\.1:(\d+)$", process.stdout.readline())
            assert address
            yield Server(int(address[1]), process.pid)
            assert process.poll() is None
        finally:
            process.terminate()
