"""Starts the example server, and asks it through OpenAI's own client."""

import http.client
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import openai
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
    logprobs: list[float] = field(default_factory=list, compare=False)
    finish_reason: str | None = None

    def add(self, choice: Any) -> None:  # a response's choice, or a chunk's
        assert self.finish_reason is None
        message = getattr(choice, "delta", None) or choice.message
        self.content += message.content or ""
        self.reasoning += getattr(message, "reasoning_content", "")
        for call in message.tool_calls or []:
            self.calls.append((call.function.name, json.loads(call.function.arguments)))
        if choice.logprobs:
            self.tokens += [bytes(token.bytes) for token in choice.logprobs.content]
            self.logprobs += [token.logprob for token in choice.logprobs.content]
        self.finish_reason = choice.finish_reason


@dataclass
class Answer:
    choices: list[Choice]
    usage: CompletionUsage | None = None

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


class Server:
    def __init__(self, port: int) -> None:
        self.port = port
        self.client = openai.OpenAI(
            base_url=f"http://127.0.0.1:{port}/v1",
            api_key="none",
            max_retries=0,
            timeout=120,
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
        assert self.stream(messages, **body) == answer
        return answer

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
def serve(model: Path | str, *options: str) -> Iterator[Server]:
    command = [str(BIN / "serve"), "--model", str(model), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            address = re.search(r"http://127\.0\.0\.1:(\d+)$", process.stdout.readline())
            assert address
            yield Server(int(address[1]))
            assert process.poll() is None
        finally:
            process.terminate()
