"""Models with no weights: a byte for each of the first 256 ids, and then some added tokens."""

import itertools
import json

import pytest
import tokenstop

EOS = 256


def byte_spellings():
    """As a byte-level BPE vocabulary spells them."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = itertools.count(256)
    return [chr(byte if byte in plain else next(others)) for byte in range(256)]


@pytest.fixture(scope="session")
def make_model(tmp_path_factory):
    def make(template="<think><tool_call>", special=(), added=(), family=None):
        folder = tmp_path_factory.mktemp("model")
        tokens = [(text, True) for text in ("<|im_end|>", *special)] + [
            (text, False) for text in added
        ]
        files = {
            "config.json": {"eos_token_id": EOS, "vocab_size": EOS + len(tokens) + 8},
            "tokenizer_config.json": {"chat_template": template},
            "tokenizer.json": {
                "model": {"vocab": {text: at for at, text in enumerate(byte_spellings())}},
                "decoder": {"type": "ByteLevel"},
                "added_tokens": [
                    {"id": EOS + at, "content": text, "special": is_special}
                    for at, (text, is_special) in enumerate(tokens)
                ],
            },
        }
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content))
        return tokenstop.load(folder, family)

    return make
