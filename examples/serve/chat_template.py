"""Runs a model's chat template in Jinja2's sandbox, as the server's child process.

Each question and each answer is a line of JSON. The first question has the arguments of
ChatTemplate, and the others those of its `prompt`. An answer has "error" if it is a refusal.
"""

import contextlib
import json
import os
import resource
import secrets
import signal
import sys
import time
from typing import Any, NoReturn

from client_text import ClientText
from jinja2 import TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

MAX_SECONDS = 5
MAX_MEMORY = 1 << 30

Json = dict[str, Any]


class Refused(Exception):
    """Its message is fit for an HTTP 400."""


class GenerationTag(Extension):
    """{% generation %} marks the assistant's words for training, and changes no text."""

    tags = {"generation"}

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


def strftime_now(layout: str) -> str:
    """SOURCE_DATE_EPOCH fixes the date, for a prompt that is the same on any day."""
    now = float(os.environ.get("SOURCE_DATE_EPOCH", time.time()))
    return time.strftime(layout, time.localtime(now))


def to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:  # noqa: ANN401
    """Jinja's own sorts the keys, and escapes for HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


class ChatTemplate:
    """With the settings and functions that templates are written for: those of transformers."""

    def __init__(
        self, source: str, tool_source: str, variables: Json, control: list[str], added: list[str]
    ) -> None:
        if not source:
            raise Refused("the model has no chat template")
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, GenerationTag]
        )
        jinja.filters["tojson"] = to_json
        jinja.globals["raise_exception"] = raise_exception
        jinja.globals["strftime_now"] = strftime_now
        self.usual = jinja.from_string(source, variables)
        self.with_tools = jinja.from_string(tool_source, variables) if tool_source else self.usual
        # Other added tokens are words, such as Gemma's <table>.
        markers = [token for token in added if token in source or token in tool_source]
        self.client_text = ClientText(control, markers)

    def prompt(
        self, messages: list[Json], tools: list[Json] | None, options: Json, prefill: str | None
    ) -> list[str]:
        """The prompt, in parts that must be tokenized apart."""
        for message in messages:
            if isinstance(message.get("content"), list):
                kind = next(part["type"] for part in message["content"] if part["type"] != "text")
                raise Refused(f"request: a part is {kind!r:.60}, but this server takes text alone")
        marked = [self.client_text.mark_message(message) for message in messages]
        # The template shows where an answer goes, so that a prefill lands in no thinking.
        place = str(secrets.randbits(128))
        if prefill is not None:
            prefill, marked[-1]["content"] = marked[-1]["content"], place
        text = (self.with_tools if tools else self.usual).render(
            self.client_text.mark(options),
            messages=marked,
            tools=self.client_text.mark(tools),
            add_generation_prompt=prefill is None,
        )
        if prefill is not None:
            if place not in text:
                raise Refused("request: the chat template leaves the assistant's last message out")
            text = text[: text.rindex(place)] + prefill
        return self.client_text.split(text)


def main() -> None:
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # the server's sockets
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is for the server, and needs no traceback
    with contextlib.suppress(ValueError):  # the limit may be lower already
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    template = None
    for question in sys.stdin.buffer:
        signal.alarm(MAX_SECONDS)  # it ends this process, even if the server has gone
        answer: Json = {}
        try:
            if template:
                answer["parts"] = template.prompt(**json.loads(question))
            else:
                template = ChatTemplate(**json.loads(question))
        except Refused as error:
            answer["error"] = str(error)
        except Exception as error:  # a template can raise anything
            reason = str(error) or repr(error)
            reason = "".join(template.client_text.split(reason)) if template else reason
            answer["error"] = f"the chat template failed: {reason}"[:1000]
        signal.alarm(0)
        sys.stdout.buffer.write(to_json(answer).encode(errors="replace") + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
