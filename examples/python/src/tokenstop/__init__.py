"""From a client's request and a model's tokens to the bytes of the response."""

import os
from pathlib import Path
from typing import Any, Literal

from . import _core
from ._core import Model, Reply, Request, Usage, error_body, families

__all__ = ["Api", "Model", "Reply", "Request", "Usage", "error_body", "families", "load"]

Api = Literal["chat", "messages", "responses", "completions"]

# All that a Model reads. There are no weights among them.
_FILES = [
    "config.json",
    "generation_config.json",
    "tokenizer_config.json",
    "tokenizer.json",
    "chat_template.jinja",
    "chat_template.json",
    "additional_chat_templates/tool_use.jinja",
]


def load(
    model: str | os.PathLike[str],
    family: str | dict[str, Any] | None = None,
    *,
    revision: str | None = None,
) -> Model:
    """Reads a checkpoint's folder, or fetches the tokenizer's files of a Hugging Face id.

    `family` overrules the model's own: it is a name in `families()`, or a family like those.
    """
    if not isinstance(model, str) or Path(model).exists():
        return _core.load(Path(model), family)
    from huggingface_hub import snapshot_download  # it is slow to import

    try:
        folder = snapshot_download(model, revision=revision, allow_patterns=_FILES)
    except Exception as error:
        raise ValueError(f"{model!r} is no folder, and could not be fetched: {error}") from error
    return _core.load(Path(folder), family)
