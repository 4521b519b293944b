"""No client holds or runs a call that the model did not finish, or wrote wrongly."""

import json
import os
import subprocess
from pathlib import Path

import anthropic
import httpx2
import openai
import pytest

BAD = '<tool_call>\n{"name": "rm", "arguments": {"path": "/data", "dry_run": True}}\n</tool_call>'
GOOD = '<tool_call>\n{"name": "rm", "arguments": {"path": "/tmp", "dry_run": true}}\n</tool_call>'
WHOLE = [{"path": "/tmp", "dry_run": True}]
HI = [{"role": "user", "content": "Hi"}]
TURNS = [
    pytest.param(BAD + GOOD, False, WHOLE, id="malformed"),
    pytest.param(GOOD + GOOD[:70], True, WHOLE, id="second is cut"),
    *(pytest.param(GOOD[:end], True, [], id=f"cut at {end}") for end in range(12, 75, 7)),
    *(pytest.param(GOOD[:end], False, [], id=f"ends at {end}") for end in range(12, 75, 7)),
]


def serve(api, text, is_cut=False, **fields):
    """Options for a client whose server gives this turn first, and then an answer."""
    turns = [(text, is_cut), ("Done.", False)]

    def respond(request):
        turn, cut = turns.pop(0)
        row = [list(turn[at : at + 3].encode()) for at in range(0, len(turn), 3)]
        body = json.loads(request.read()) | fields | {"max_tokens": len(row) + (not cut)}
        script = {"family": "qwen3", "api": api, "body": body, "rows": [[*row, "eos"]]}
        program = Path(os.environ["TOKENSTOP_BIN"]) / "write_rows"
        output = subprocess.check_output([program], input=json.dumps(script).encode())
        return httpx2.Response(200, text=json.loads(output))

    client = httpx2.Client(transport=httpx2.MockTransport(respond))
    return {"api_key": "none", "base_url": "http://127.0.0.1", "http_client": client}


def openai_calls(options):
    tools = [{"type": "function", "function": {"name": "rm"}}]
    with openai.OpenAI(**options).chat.completions.stream(model="m", messages=HI, tools=tools) as s:
        message = s.until_done().current_completion_snapshot.choices[0].message
    return [json.loads(call.function.arguments) for call in message.tool_calls or []]


def run_tools(options, ran):
    @anthropic.beta_tool
    def rm(path: str = "/", dry_run: bool = False) -> str:
        """Only notes its arguments."""
        ran.append({"path": path, "dry_run": dry_run})
        return "ok"

    anthropic.Anthropic(**options).beta.messages.tool_runner(
        model="m", max_tokens=9, messages=HI, tools=[rm], stream=True, thread=False
    ).until_done()


@pytest.mark.parametrize(("text", "is_cut", "whole"), TURNS)
def test_only_whole_calls_are_held(text, is_cut, whole):
    assert openai_calls(serve("chat", text, is_cut)) == whole
    messages = anthropic.Anthropic(**serve("messages", text, is_cut)).messages
    tools = [{"name": "rm", "input_schema": {}}]
    with messages.stream(model="m", max_tokens=9, messages=HI, tools=tools) as stream:
        blocks = stream.get_final_message().content
    assert [block.input for block in blocks if block.type == "tool_use"] == whole


@pytest.mark.parametrize(("text", "is_cut", "whole"), TURNS)
def test_only_whole_calls_are_run(text, is_cut, whole):
    ran = []
    run_tools(serve("messages", text, is_cut), ran)
    assert ran == whole or (is_cut and not ran)  # the runner may stop at a cap


def test_a_client_that_asked_for_fragments_gets_an_error():
    with pytest.raises(openai.APIError, match="turned out to be none"):
        openai_calls(serve("chat", BAD + GOOD, tool_stream=True))
    ran = []
    with pytest.raises(anthropic.APIStatusError, match="turned out to be none"):
        run_tools(serve("messages", BAD + GOOD, tool_stream=True), ran)
    assert not ran
