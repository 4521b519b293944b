"""examples/python/generate.py, on a real model."""

import json

from generate import respond

MODEL = "ibm-granite/granite-4.0-350m"
CITY = {"type": "object", "properties": {"city": {"enum": ["Oslo", "Lima"]}}, "required": ["city"]}


def test_a_call_is_forced():
    body = {
        "input": "Say hello.",
        "tools": [{"type": "function", "name": "weather", "parameters": CITY}],
        "tool_choice": {"type": "function", "name": "weather"},
        "stream": True,
    }
    sent = []
    (call,) = respond(MODEL, "responses", json.dumps(body), sent.append).message["tool_calls"]
    assert json.loads(call["function"]["arguments"])["city"] in ("Oslo", "Lima")
    assert b"response.completed" in b"".join(sent)


def test_a_prefill_goes_on_to_its_stop():
    history = [{"role": "user", "content": "Count."}, {"role": "assistant", "content": "1, 2,"}]
    body = {"messages": history, "stop_sequences": ["3"], "max_tokens": 30}
    sent = []
    respond(MODEL, "messages", json.dumps(body), sent.append)
    message = json.loads(b"".join(sent))
    assert (message["content"][0]["text"], message["stop_sequence"]) == (" ", "3")
