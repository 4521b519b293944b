"""The example server on a model that thinks and calls tools by script."""

from collections.abc import Iterator
from pathlib import Path

import anthropic
import openai
import pytest
from serving import Choice, Server, blocks, chat, serve
from tiny_models import write_scripted

SCRIPTS: dict[str, list[str | bytes]] = {
    "@think": [
        "<thi",
        "nk>\n",
        "Hm,",
        " so.",
        "</th",
        "ink>\n\n",
        "Yes",
        b" \xf0\x9f",
        b"\x98\x80",
    ],
    "@calls": [
        "Wait.<tool_",
        'call>\n{"name": "weather", "argu',
        'ments": {"city": "Oslo"}}\n</tool_call>',
        '\n<tool_call>{"name": "time", "arguments": "{}"}</tool',
        "_call>",
    ],
    "@list": ['<tool_call>[{"name": "f", "arguments": {}}, ', '{"name": "g", "arguments": {}}]'],
    "@xml": ["<tool_call><function=f>", "</function></tool_call>"],
    "@nameless": ['<tool_call>{"name": 1, "arguments": {}}</tool_call>'],
    "@control": ["One", "<|im_start|>", " two"],
    "@mistral": ["[THINK]", "Hm.", "[/THINK]", "[TOOL_CALLS]", '[{"name": "f", "arguments": {}}]'],
    "@quits": ["<think>", "Well"],
    "@costly": ["a" * 1000 + "!"],
}


@pytest.fixture(scope="module")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("models") / "scripted.gguf"
    write_scripted(path, SCRIPTS)
    return path


@pytest.fixture(scope="module")
def server(model: Path) -> Iterator[Server]:
    with serve(model, "--context", "512") as running:
        yield running


def test_thinking_then_an_answer_whose_tokens_alone_have_logprobs(server: Server) -> None:
    answer = server.ask_both_ways(chat("@think"), logprobs=True, stop=["so", "think"])
    tokens = [b"Yes", b" \xf0\x9f", b"\x98\x80"]
    assert answer.only == Choice("Yes 😀", "Hm, so.", tokens=tokens, finish_reason="stop")
    assert (answer.tokens, answer.reasoning_tokens) == (10, 4)


def test_a_budget_changes_what_the_model_is_fed(server: Server) -> None:
    # After the forced marker, this model ends its turn.
    choice = server.ask_both_ways(chat("@think"), thinking_token_budget=1).only
    assert choice == Choice(reasoning="Hm,\n", finish_reason="stop")


def test_a_row_does_not_end_in_its_thinking_unless_a_flag_lets_it(
    server: Server, model: Path
) -> None:
    assert server.ask(chat("@quits"), max_tokens=9).only.finish_reason == "length"
    with serve(model, "--no-must-answer") as lax:
        choice = lax.ask(chat("@quits"), max_tokens=9).only
        assert choice == Choice(reasoning="Well", finish_reason="stop")


def test_anthropics_blocks(server: Server) -> None:
    thought = server.message_both_ways(chat("@think"), stop_sequences=["so", "😀"])
    assert blocks(thought) == [("thinking", "Hm, so."), ("text", "Yes ")]
    assert (thought.stop_reason, thought.stop_sequence) == ("stop_sequence", "😀")
    called = server.message_both_ways(chat("@calls"))
    assert blocks(called) == [("text", "Wait."), ("weather", {"city": "Oslo"}), ("time", {})]
    assert (called.stop_reason, called.model) == ("tool_use", "scripted")


def test_tool_calls(server: Server) -> None:
    calls = [("weather", {"city": "Oslo"}), ("time", {})]
    choice = server.ask_both_ways(chat("@calls"), stop="\n").only
    assert choice == Choice("Wait.", calls=calls, finish_reason="tool_calls")

    first = server.ask_both_ways(chat("@calls"), stop="</tool_call>").only
    assert first == Choice("Wait.", calls=calls[:1], finish_reason="tool_calls")


def test_the_clients_own_accumulator_joins_the_calls(server: Server) -> None:
    with server.client.chat.completions.stream(model="any", messages=chat("@calls")) as stream:
        calls = stream.get_final_completion().choices[0].message.tool_calls
    assert calls
    assert [call.function.name for call in calls] == ["weather", "time"]
    assert calls[0].id != calls[1].id


def test_the_clients_own_message_goes_back_with_the_results(server: Server) -> None:
    message = server.complete(chat("@calls")).choices[0].message
    assert message.tool_calls
    results = [{"role": "tool", "tool_call_id": c.id, "content": "4"} for c in message.tool_calls]
    history = [*chat("Hi"), message, *results, {"role": "assistant", "content": "@control"}]
    assert server.ask_both_ways(history).only.content == "One two"


def test_a_list_of_calls_that_is_never_closed(server: Server) -> None:
    choice = server.ask_both_ways(chat("@list")).only
    assert choice == Choice(calls=[("f", {}), ("g", {})], finish_reason="tool_calls")
    assert server.complete(chat("@list")).choices[0].message.content is None


def test_calls_in_tags_malformed_and_cut(server: Server) -> None:
    xml = server.ask_both_ways(chat("@xml")).only
    assert xml == Choice(calls=[("f", {})], finish_reason="tool_calls")
    nameless = server.ask_both_ways(chat("@nameless")).only
    assert nameless == Choice(str(SCRIPTS["@nameless"][0]), finish_reason="stop")
    cut = server.ask_both_ways(chat("@calls"), max_tokens=2).only
    assert cut == Choice("Wait.", finish_reason="length")


def test_tools_and_earlier_calls_reach_the_prompt(server: Server) -> None:
    def prompt_bytes(messages: list[object], **body: object) -> int:
        usage = server.ask(messages, **body).usage
        assert usage
        return usage.prompt_tokens  # this tokenizer has a token for each byte

    def history(name: str) -> list[object]:
        call = {"id": "1", "type": "function", "function": {"name": name, "arguments": "{}"}}
        turn = {"role": "assistant", "content": None, "tool_calls": [call]}
        return [*chat("Hi"), turn, {"role": "tool", "tool_call_id": "1", "content": "4"}]

    tools = [{"type": "function", "function": {"name": "f" * 100}}]
    plain = prompt_bytes(chat("Hi"))
    assert prompt_bytes(chat("Hi"), tools=tools) > plain + 100
    assert prompt_bytes(chat("Hi"), tools=tools, tool_choice="none") == plain
    assert prompt_bytes(history("four")) == prompt_bytes(history("f")) + 3
    parts = [{"type": "text", "text": "H"}, {"type": "text", "text": "i"}]
    assert prompt_bytes([{"role": "user", "content": parts}]) == plain


def test_control_tokens_are_hidden(server: Server) -> None:
    choice = server.ask_both_ways(chat("@control"), logprobs=True).only
    assert (choice.content, choice.tokens) == ("One two", [b"One", b" two"])


def test_another_markup(model: Path) -> None:
    with serve(model, "--markup", "mistral") as server:
        choice = server.ask_both_ways(chat("@mistral")).only
        assert choice == Choice(reasoning="Hm.", calls=[("f", {})], finish_reason="tool_calls")
        assert server.ask(chat("@think")).only.content.startswith("<think>")


def test_a_full_context_ends_the_row(server: Server) -> None:
    answer = server.ask_both_ways(chat("@control"), ignore_eos=True)
    assert answer.only.finish_reason == "length"
    assert answer.usage
    assert answer.usage.total_tokens == 512 + 1  # the last token is never fed


def test_a_row_that_fails_sends_its_message(server: Server) -> None:
    pattern = r"(?:(?=\p{L}*+!)\p{L}){1,900}+[#%]"
    with pytest.raises(openai.APIError, match="stop_regex: .*cost"):
        server.stream(chat("@costly"), stop_regex=pattern)
    assert "stop_regex" in str(
        server.complete(chat("@costly"), stop_regex=pattern).to_dict()["error"]
    )
    with pytest.raises(anthropic.APIStatusError, match="stop_regex: .*cost"):
        server.stream_message(chat("@costly"), stop_regex=pattern)
    server.wait_for_rows(0)
