"""Keeps a client's text from becoming the tokens that a template writes, and so forging a turn."""

import re
import secrets
from collections.abc import Iterable
from typing import Any


def any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, texts)) or "(?!)"


class ClientText:
    """Before the template runs, each of the client's characters that could begin such a token gets
    a mark. Afterwards the marks go, and the prompt is cut at those that lie in a token. So one is
    also caught whose end comes from another string, or from the template.
    """

    def __init__(self, control: list[str], markers: list[str]) -> None:
        tokens = [token for token in control + markers if re.match(r"[^\w\s].", token)]
        self.token = re.compile(any_of(tokens))
        self.start = re.compile(any_of({token[0] for token in tokens}))
        # A marker such as <think> is the model's to write, so its answers keep theirs.
        own = any_of(set(markers) & set(tokens) - set(control))
        self.start_in_answer = re.compile(f"(?!{own})(?:{self.start.pattern})")
        self.sign = str(secrets.randbits(96))  # digits, which no filter escapes

    def mark(self, value: Any) -> Any:  # noqa: ANN401
        if isinstance(value, list):
            return [self.mark(item) for item in value]
        if isinstance(value, dict):
            return {self.mark(key): self.mark(item) for key, item in value.items()}
        return self.mark_each(self.start, value) if isinstance(value, str) else value

    def mark_each(self, pattern: re.Pattern[str], text: str) -> str:
        return pattern.sub(lambda found: found[0] + self.sign, text)

    def mark_message(self, message: dict[str, Any]) -> dict[str, Any]:
        marked: dict[str, Any] = self.mark(message)
        if message["role"] == "assistant" and message.get("content"):
            marked["content"] = self.mark_each(self.start_in_answer, message["content"])
        return marked

    def split(self, marked: str) -> list[str]:
        stretches = marked.split(self.sign)
        text = "".join(stretches)
        parts, start, end = [], 0, 0
        for stretch in stretches[:-1]:
            end += len(stretch)
            if self.token.match(text, end - 1):
                parts.append(text[start:end])
                start = end
        return [*parts, text[start:]]
