"""Walks at random under xgrammar's mask, in every spelling of every family. Each walk that ends
must read back as what was asked."""

import json
import os
import random
import re

import jsonschema
import pytest
import tokenstop
import xgrammar
from byte_models import EOS

WALKS = int(os.environ.get("WALKS", "6"))


def record(required, **properties):
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


TEXT = {"type": "string"}
NODE = {"$ref": "#/$defs/node"}
SCHEMAS = {
    "write": record(
        ["path", "text"],
        mode={"enum": ["a b", "5", 7, None]},
        path=TEXT,
        text=TEXT,
        force={"type": "boolean"},
    ),
    "ping": record([]),
    "find.all": record(
        [],
        limit={"type": "integer", "minimum": 0.5, "exclusiveMaximum": 40},
        tags={"type": "array", "items": TEXT, "maxItems": 2},
        any={},
    ),
    "bounded": record(
        ["code", "note", "who", "day"],
        code={"type": "string", "pattern": r"^[A-Z]{2}-\d+.?$"},
        note={"type": "string", "minLength": 2, "maxLength": 6},
        who={"type": "string", "pattern": r"^[^,]+$", "maxLength": 5},
        day={"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
        ratio={"type": "number", "minimum": 0, "maximum": 1},
        size={"type": "number"},
        body={"type": "string", "minLength": 1, "maxLength": 5000},
    ),
    "tree": record(
        ["root", "a key"], root=NODE, **{"a key": {"allOf": [{"type": "integer"}, {"minimum": 3}]}}
    )
    | {
        "$defs": {
            "node": record(
                ["name"],
                name={"type": "string", "maxLength": 3},
                next={"anyOf": [NODE, {"type": "null"}]},
            )
        }
    },
}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": schema, "strict": True}}
    for name, schema in SCHEMAS.items()
]
ASKS = {
    "required": {"tools": TOOLS, "tool_choice": "required"},
    "named": {
        "tools": TOOLS,
        "tool_choice": {"type": "function", "function": {"name": "write"}},
        "thinking_token_budget": 5,
    },
    "strict": {"tools": TOOLS},
    "schema": {
        "tools": TOOLS[:2],
        "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMAS["bounded"]}},
    },
    "object": {"response_format": {"type": "json_object"}},
}


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def spellings():
    """Each family, with only one spelling left to it."""
    for name, family in tokenstop.families().items():
        for form in family.get("forms", []):
            for number, spelling in enumerate(form.get("spellings", [])):
                forms = [
                    other | {"spellings": [spelling] if other is form else []}
                    for other in family["forms"]
                ]
                yield pytest.param(
                    family | {"forms": forms},
                    id=f"{name}-{form['syntax']}{family['forms'].index(form)}-{number}",
                )


def opening_prompt(family):
    spelled = family.get("thought_spelling") or next(
        (pair["open"] for pair in family.get("thinking", [])), ""
    )
    return spelled.split("$text")[0]


def walk(reply, matcher, pieces, tempting, rng):
    """Whether it came to an end. It tires as it goes, and then prefers what closes things."""
    mask = xgrammar.allocate_token_bitmask(1, len(pieces))
    written = b""
    for step in range(1500):
        matcher.fill_next_token_bitmask(mask)
        words = mask[0].tolist()
        allowed = [
            at
            for at in range(len(pieces))
            if words[at // 32] >> at % 32 & 1 and at not in reply.masked
        ]
        assert allowed, written
        rare = [at for at in allowed if at in tempting]
        closing = [
            at for at in allowed if at == EOS or pieces[at] in (b'"', b"}", b"]", b",", b")")
        ]
        pools = [
            allowed,
            [at for at in allowed if at < 128] or allowed,
            rare or allowed,
            closing or rare or allowed,
        ]
        token = (
            reply.forced[0]
            if reply.forced
            else rng.choice(rng.choices(pools, [1, 3, 3, 0.5 + step / 50])[0])
        )
        assert matcher.accept_token(token), written
        written += pieces[token]
        body = reply.push(token)
        if reply.finished:
            assert token == EOS, written
            return json.loads(body), written
    return None, written


def check(ask, body, written):
    assert "error" not in body, written
    message = body["choices"][0]["message"]
    calls = [call["function"] for call in message.get("tool_calls", [])]
    for call in calls:
        jsonschema.validate(json.loads(call["arguments"]), SCHEMAS[call["name"]])
    if "tool_choice" in ASKS[ask]:
        assert calls and not (message["content"] or "").strip(), written
    if ask == "named":
        assert [call["name"] for call in calls] == ["write"], written
    if ask in ("schema", "object") and not calls:
        jsonschema.validate(
            json.loads(message["content"]),
            SCHEMAS["bounded"] if ask == "schema" else {"type": "object"},
        )
    return calls


@pytest.mark.parametrize("family", list(spellings()))
def test_what_is_allowed_is_read_back(make_model, family):
    texts = {
        part
        for text in strings_in(family)
        for part in re.split(r"\$[a-z]+|\$.", text)
        if len(part) > 2
    }
    tags = {tag for text in texts for tag in re.findall(r"<[^<>]*>|\[/?[A-Z_]+\]", text)}
    special = sorted(
        {tag for tag in tags if "|" in tag or "\uff5c" in tag}
        | set(family.get("special_tokens", []))
    )
    special = [text for text in special if text != "<|im_end|>"]
    added = sorted(
        (
            texts
            | tags
            | {"```", "\\ud83d", "null", "e999", "\n\n", '{"name": "ping"}', "[ping()]", *SCHEMAS}
        )
        - {*special, "<|im_end|>"}
    )
    model = make_model("", special, added, family)
    pieces = [bytes([byte]) for byte in range(256)] + [
        text.encode() for text in ("<|im_end|>", *special, *added)
    ]
    tempting = set(range(EOS + 1, len(pieces))) | set(b"\"'`\\\n<[{")
    # The test ends a turn with one EOS, and tokens that would end it too are the engine's to mask.
    for token in model.eos[1:]:
        pieces[token] = b""
    compiler = xgrammar.GrammarCompiler(
        xgrammar.TokenizerInfo(pieces, stop_token_ids=[EOS]), max_threads=1
    )

    rng = random.Random(os.environ.get("SEED", "") + family["name"])
    ended = called = 0
    for ask, fields in ASKS.items():
        request = model.request({"messages": [{"role": "user", "content": "Go."}]} | fields)
        for number in range(WALKS):
            prompt = (
                opening_prompt(family)
                if number % 2
                else "<|message_model|>" * (family["name"] == "inkling")
            )
            reply = request.reply(prompt)
            matcher = xgrammar.GrammarMatcher(
                compiler.compile_structural_tag(json.dumps(reply.constraint))
            )
            body, written = walk(reply, matcher, pieces, tempting, rng)
            if body:
                ended += 1
                try:
                    called += len(check(ask, body, written))
                except (ValueError, jsonschema.ValidationError) as error:
                    pytest.fail(f"{ask}: {str(error)[:200]}\n{written}\n{body['choices']}")
    assert ended > len(ASKS) * WALKS // 2 and called >= WALKS
