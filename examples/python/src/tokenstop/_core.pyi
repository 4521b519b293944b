from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, SupportsIndex, TypeAlias

from . import Api

_Json: TypeAlias = dict[str, Any]
_Text: TypeAlias = str | bytes | Iterable[SupportsIndex]

def load(folder: Path, family: str | _Json | None) -> Model: ...
def families() -> dict[str, _Json]:
    """The built-in families, by name."""

def error_body(message: str, api: Api = "chat", status: int = 400, code: str = "") -> bytes:
    """The body to send with an HTTP status, as for the text of a request's ValueError."""

class Model:
    """All that a reply needs to know of a model. Any thread may use it."""

    @property
    def family(self) -> str: ...
    @property
    def eos(self) -> list[int]: ...
    @property
    def warnings(self) -> list[str]:
        """What the chat template writes that the family does not read."""

    def parse(self, output: _Text, prompt: _Text, tools: list[_Json] | None = None) -> _Json:
        """A whole turn, as OpenAI's assistant message. With no tools it has no calls."""

    def request(self, body: _Json | str | bytes, api: Api = "chat") -> Request:
        """Its ValueError is the client's fault."""

class Request:
    """`messages` and `tools` are for the chat template, in OpenAI's chat shapes for every API."""

    max_tokens: int | None  # a server may lower it before `reply`

    @property
    def messages(self) -> list[_Json]: ...
    @property
    def tools(self) -> list[_Json] | None: ...
    @property
    def template_options(self) -> _Json:
        """The template's other variables, such as enable_thinking."""

    @property
    def prefill(self) -> str | None:
        """The last message's text, if it is the assistant's. The prompt must end in it."""

    @property
    def prompts(self) -> list[str | list[int]]:
        """Those of the completions API. The choices of the first come first."""

    @property
    def stream(self) -> bool: ...
    @property
    def top_logprobs(self) -> int | None:
        """None, unless the request asks for logprobs."""

    def reply(self, prompt: _Text, *, prompt_tokens: int = 0, id: str = "") -> Reply:
        """`prompt` is what the model was given. If that is ids, they are counted."""

class Usage:
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int | None  # None leaves it to be counted, which is right for ids
    reasoning_tokens: int | None

class Reply:
    """Takes what the model writes, and gives the bytes to send."""

    def push(
        self,
        output: SupportsIndex | _Text,
        logprob: float | None = None,
        top_logprobs: Mapping[int, float] | None = None,
    ) -> bytes:
        """An id, ids or text. With text, the engine keeps the cap and gives the counts."""

    def finish(
        self, reason: Literal["stop", "length", "context_full", "cancelled", "error"]
    ) -> bytes: ...
    def fail(self, message: str, status: int = 500) -> bytes: ...
    @property
    def finished(self) -> bool: ...
    @property
    def status(self) -> int:
        """The HTTP status of a response that is not streamed."""

    @property
    def usage(self) -> Usage: ...
    @property
    def choices(self) -> list[Reply]:
        """With `n` above 1, push to each of these. Their bytes are all the one response's."""

    @property
    def forced(self) -> list[int]:
        """The ids to take next, in order. They outrank `masked` and the constraint."""

    @property
    def masked(self) -> list[int]:
        """The ids not to take next."""

    @property
    def constraint(self) -> _Json | None:
        """An xgrammar structural tag for the whole turn."""

    @property
    def constraint_after_thinking(self) -> _Json | None: ...
    @property
    def message(self) -> _Json: ...
