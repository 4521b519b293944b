"""Runs a model's chat template in Jinja2's sandbox, as the server's child process.

A question is a line "KIND SIZE", and then SIZE bytes of JSON. Its answer is a line of JSON, which
has "error" if the question was refused. The first is of the kind "model", with the arguments of
ChatTemplate. The others are "openai" or "anthropic", with the body of a request.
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

from conversation import Conversation, Field, Refused, from_anthropic, from_openai
from jinja2 import TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

MAX_SECONDS = 5
MAX_MEMORY = 1 << 30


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

    def __init__(self, source: str, bos_token: str, eos_token: str, max_bytes: int) -> None:
        if not source:
            raise Refused("the model has no chat template")
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, GenerationTag]
        )
        jinja.filters["tojson"] = to_json
        jinja.globals["raise_exception"] = raise_exception
        jinja.globals["strftime_now"] = strftime_now
        self.template = jinja.from_string(source, {"bos_token": bos_token, "eos_token": eos_token})
        self.max_bytes = max_bytes

    def prompt(self, chat: Conversation) -> dict[str, str]:
        text = self.render(chat)
        # llama.cpp takes a minute over a megabyte of special tokens, so it gets no hopeless text.
        size = len((text + chat.prefill).encode(errors="replace"))
        if size > self.max_bytes:
            raise Refused(f"the prompt has {size} bytes, past the limit of {self.max_bytes}")
        return {
            "text": text + chat.prefill,
            "generation_prompt": self.generation_prompt(chat, text),
            "prefill": chat.prefill,
        }

    def render(self, chat: Conversation, add_generation_prompt: bool = True) -> str:
        return self.template.render(
            chat.variables,
            messages=chat.messages,
            tools=chat.tools or None,
            add_generation_prompt=add_generation_prompt,
        )

    def generation_prompt(self, chat: Conversation, text: str) -> str:
        """The end of `text`, with nothing in it that the client wrote, and so no quoted marker.

        It is usually what add_generation_prompt adds. But a template may ignore that, or move the
        client's words with it, so a run with a mark after each of those shows where they end.
        """
        mark = str(secrets.randbits(128))
        _, found, after_marks = self.render(chat.marked(mark)).rpartition(mark)
        own = os.path.commonprefix([text[::-1], after_marks[::-1]])[::-1] if found else ""
        history = self.render(chat, add_generation_prompt=False)
        added = text[len(history) :] if text.startswith(history) else ""
        return added if added and own.endswith(added) else own


def main() -> None:
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # the server's sockets
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is for the server, and needs no traceback
    with contextlib.suppress(ValueError):  # the limit may be lower already
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    readers = {b"openai": from_openai, b"anthropic": from_anthropic}
    for line in sys.stdin.buffer:
        kind, size = line.split()
        question = sys.stdin.buffer.read(int(size))
        signal.alarm(MAX_SECONDS)  # it ends this process, even if the server has gone
        try:
            if kind == b"model":
                template, answer = ChatTemplate(**json.loads(question)), {}
            else:
                answer = template.prompt(readers[kind](Field(json.loads(question))))
        except Refused as error:
            answer = {"error": str(error)}
        except Exception as error:  # a template can raise anything
            answer = {"error": f"the chat template failed: {str(error) or repr(error)}"[:1000]}
        signal.alarm(0)
        sys.stdout.buffer.write(to_json(answer).encode(errors="replace") + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
