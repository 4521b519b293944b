"""The example server on a model that thinks and calls tools by script."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anthropic
import openai
import pytest
from serving import Choice, Server, blocks, chat, counts, serve, tools_named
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

FIRST_CUE = 258  # its id, after the bytes and the control tokens
TOOLS = tools_named("weather", "time", "f", "g")


@pytest.fixture(scope="module")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("models") / "scripted.gguf"
    write_scripted(path, SCRIPTS)
    return path


@pytest.fixture(scope="module")
def server(model: Path) -> Iterator[Server]:
    with serve(model, "--context", "1024") as running:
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


def test_a_row_does_not_end_in_its_thinking(server: Server) -> None:
    assert server.ask(chat("@quits"), max_tokens=9).only.finish_reason == "length"


def test_anthropics_blocks(server: Server) -> None:
    thought = server.message_both_ways(chat("@think"), stop_sequences=["so", "😀"])
    assert blocks(thought) == [("thinking", "Hm, so."), ("text", "Yes ")]
    assert (thought.stop_reason, thought.stop_sequence) == ("stop_sequence", "😀")
    tools = [{"name": name, "input_schema": {}} for name in ("weather", "time")]
    called = server.message_both_ways(chat("@calls"), tools=tools)
    assert blocks(called) == [("text", "Wait."), ("weather", {"city": "Oslo"}), ("time", {})]
    assert (called.stop_reason, called.model) == ("tool_use", "scripted")


def test_tool_calls(server: Server) -> None:
    calls = [("weather", {"city": "Oslo"}), ("time", {})]
    choice = server.ask_both_ways(chat("@calls"), tools=TOOLS, stop="\n").only
    assert choice == Choice("Wait.", calls=calls, finish_reason="tool_calls")

    first = server.ask_both_ways(chat("@calls"), tools=TOOLS, stop="</tool_call>").only
    assert first == Choice("Wait.", calls=calls[:1], finish_reason="tool_calls")


def test_the_clients_own_accumulator_joins_the_calls(server: Server) -> None:
    with server.client.chat.completions.stream(
        model="any", messages=chat("@calls"), tools=TOOLS
    ) as stream:
        calls = stream.get_final_completion().choices[0].message.tool_calls
    assert calls
    assert [call.function.name for call in calls] == ["weather", "time"]
    assert calls[0].id != calls[1].id


def test_the_clients_own_message_goes_back_with_the_results(server: Server) -> None:
    message = server.complete(chat("@calls"), tools=TOOLS).choices[0].message
    assert message.tool_calls
    results = [{"role": "tool", "tool_call_id": c.id, "content": "4"} for c in message.tool_calls]
    history = [*chat("Hi"), message, *results, {"role": "assistant", "content": "@control"}]
    assert server.ask_both_ways(history).only.content == "One two"


def test_a_list_of_calls_that_is_never_closed(server: Server) -> None:
    choice = server.ask_both_ways(chat("@list"), tools=TOOLS).only
    assert choice == Choice(calls=[("f", {}), ("g", {})], finish_reason="tool_calls")
    assert server.complete(chat("@list"), tools=TOOLS).choices[0].message.content is None


def test_calls_in_tags_malformed_and_cut(server: Server) -> None:
    xml = server.ask_both_ways(chat("@xml"), tools=TOOLS).only
    assert xml == Choice(calls=[("f", {})], finish_reason="tool_calls")
    nameless = server.ask_both_ways(chat("@nameless"), tools=TOOLS).only
    assert nameless == Choice(str(SCRIPTS["@nameless"][0]), finish_reason="stop")
    cut = server.ask_both_ways(chat("@calls"), tools=TOOLS, max_tokens=2).only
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
    assert prompt_bytes(history("four")) == prompt_bytes(history("f")) + 3
    parts = [{"type": "text", "text": "H"}, {"type": "text", "text": "i"}]
    assert prompt_bytes([{"role": "user", "content": parts}]) == plain + len("\n")


def test_responses(server: Server) -> None:
    tools: Any = [{"type": "function", "name": name} for name in ("weather", "time")]
    responses = server.client.responses
    with responses.stream(model="any", input="@calls", tools=tools) as stream:
        streamed = stream.get_final_response()
    for response in (streamed, responses.create(model="any", input="@calls", tools=tools)):
        calls = [
            (i.name, json.loads(i.arguments)) for i in response.output if i.type == "function_call"
        ]
        assert (response.output_text, calls) == (
            "Wait.",
            [("weather", {"city": "Oslo"}), ("time", {})],
        )
    thought = responses.create(model="any", input="@think")
    assert [item.type for item in thought.output] == ["reasoning", "message"]


def test_completions_have_no_template_and_no_family(server: Server) -> None:
    create = server.client.completions.create
    whole = create(model="any", prompt=["@control", "@quits"], n=2)
    assert [(each.index, each.text) for each in whole.choices] == list(
        enumerate(["One two"] * 2 + ["<think>Well"] * 2)
    )
    assert whole.usage and whole.usage.prompt_tokens == 2 * len(["<s>", "cue"])
    chunks = create(model="any", prompt=[FIRST_CUE], stop=" so", stream=True)
    assert "".join(chunk.choices[0].text for chunk in chunks) == "<think>\nHm,"


def test_tokens_are_counted_even_past_the_context(server: Server) -> None:
    count = server.anthropic.messages.count_tokens
    used, _ = counts(server.message(chat("Hi"), system="Be brief."))
    assert count(model="any", messages=chat("Hi"), system="Be brief.").input_tokens == used
    assert count(model="any", messages=chat("a" * 2000)).input_tokens > 2000


def test_a_slots_cache_serves_the_next_turn_of_its_own_conversation(model: Path) -> None:
    with serve(model, "--slots", "2") as server:
        one, other = chat("a" * 100), chat("b" * 100)
        first = server.ask(one)
        assert first.usage and (first.cached_tokens, server.ask(other).cached_tokens) == (0, 0)
        size = first.usage.prompt_tokens
        for start in (other, other, one):
            again = server.ask([*start, {"role": "assistant", "content": "Yes"}, *chat("@control")])
            assert again.only.content == "One two"
            assert again.cached_tokens and again.cached_tokens >= size
        # The last token is fed again, for its logits.
        assert server.message(one).usage.cache_read_input_tokens == size - 1
        usage = server.client.responses.create(model="any", input=one).usage
        assert usage and usage.input_tokens_details.cached_tokens == size - 1


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ({}, "aaaa"),
        ({"presence_penalty": 2}, "abaa"),
        ({"frequency_penalty": 2}, "abab"),
        ({"repetition_penalty": 2}, "abaa"),
    ],
)
def test_a_penalty_counts_the_rows_own_tokens(server: Server, body: Any, text: str) -> None:
    bias = {ord("a"): 100, ord("b"): 99}  # a byte is its own id
    assert server.ask(chat("aa"), logit_bias=bias, max_tokens=4, **body).only.content == text


def test_control_tokens_are_hidden(server: Server) -> None:
    choice = server.ask_both_ways(chat("@control"), logprobs=True).only
    assert (choice.content, choice.tokens) == ("One two", [b"One", b" two"])


def test_another_family(model: Path) -> None:
    with serve(model, "--family", "mistral") as server:
        choice = server.ask_both_ways(chat("@mistral"), tools=TOOLS).only
        assert choice == Choice(reasoning="Hm.", calls=[("f", {})], finish_reason="tool_calls")
        assert server.ask(chat("@think")).only.content.startswith("<think>")


def test_a_full_context_ends_the_row(server: Server) -> None:
    answer = server.ask_both_ways(chat("@control"), ignore_eos=True)
    assert answer.only.finish_reason == "length"
    assert answer.usage
    assert answer.usage.total_tokens == 1024 + 1  # the last token is never fed


def test_a_row_that_fails_sends_its_message(server: Server) -> None:
    pattern = r"(?:(?=\p{L}*+!)\p{L}){1,900}+[#%]"
    with pytest.raises(openai.APIError, match="stop_regex: .*cost"):
        server.stream(chat("@costly"), stop_regex=pattern)
    with pytest.raises(openai.InternalServerError, match="stop_regex: .*cost"):
        server.complete(chat("@costly"), stop_regex=pattern)
    with pytest.raises(anthropic.InternalServerError, match="stop_regex: .*cost"):
        server.message(chat("@costly"), stop_regex=pattern)
    with pytest.raises(anthropic.APIStatusError, match="stop_regex: .*cost"):
        server.stream_message(chat("@costly"), stop_regex=pattern)
    server.wait_for_rows(0)
