"""The example server on SmolLM2."""

import json
import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import openai
import pytest
from serving import CHAT, Server, chat, serve

# With a system message, since the template's own is long.
FRANCE = [{"role": "system", "content": ""}, *chat("What is the capital of France?")]
CAPITAL = 3575  # " capital"
PARIS = "The capital of France is Paris."
# Minutes of work, unless the row is cancelled.
ENDLESS = {"messages": FRANCE, "ignore_eos": True}


@pytest.fixture(scope="module")
def server() -> Iterator[Server]:
    with serve(
        os.environ["TOKENSTOP_MODEL"], "--slots", "3", "--queue", "3", "--family", "qwen3"
    ) as running:
        yield running


def test_a_cap(server: Server) -> None:
    answer = server.ask_both_ways(FRANCE, max_tokens=7)
    assert (answer.only.content, answer.only.finish_reason, answer.tokens) == (PARIS, "length", 7)
    assert answer.usage
    assert (answer.usage.prompt_tokens, answer.usage.total_tokens) == (21, 28)
    assert server.ask_both_ways(FRANCE, max_completion_tokens=0).only.content == ""


def test_a_stop_that_spans_tokens(server: Server) -> None:
    choice = server.ask_both_ways(FRANCE, stop=["ce is Par"]).only
    assert (choice.content, choice.finish_reason) == ("The capital of Fran", "stop")


def test_a_regular_expression(server: Server) -> None:
    choice = server.ask_both_ways(FRANCE, stop_regex=r"F\w+ is \w").only
    assert (choice.content, choice.finish_reason) == ("The capital of ", "stop")


def test_min_tokens_and_ignore_eos(server: Server) -> None:
    question = chat("What is 2 + 2?", "2 + 2 = 4.")
    natural = server.ask(question, max_tokens=40)
    assert natural.only.finish_reason == "stop"
    more = natural.tokens + 6

    masked = server.ask(question, min_tokens=more, max_tokens=more, skip_special_tokens=False)
    assert masked.tokens == more
    assert "<|im_end|>" not in masked.only.content

    hidden = server.ask_both_ways(question, ignore_eos=True, max_tokens=more).only
    shown = server.ask(question, ignore_eos=True, max_tokens=more, skip_special_tokens=False).only
    assert hidden.finish_reason == "length"
    assert "<|im_end|>" in shown.content
    assert "<|" not in hidden.content


def test_a_stop_id_is_masked_under_min_tokens(server: Server) -> None:
    assert server.ask(FRANCE, stop_token_ids=[CAPITAL]).only.content == "The"
    early = server.ask(FRANCE, stop_token_ids=[CAPITAL], min_tokens=3, max_tokens=3)
    assert early.tokens == 3
    assert " capital" not in early.only.content


def test_n_choices_are_sampled_apart_and_a_seed_repeats_them(server: Server) -> None:
    answer = server.ask_both_ways(chat("Tell a story."), n=3, temperature=1.5, seed=1, max_tokens=6)
    assert len({choice.content for choice in answer.choices}) == 3
    assert answer.tokens == 18


def test_n_above_the_slots_waits_its_turn(server: Server) -> None:
    answer = server.ask_both_ways(FRANCE, n=5, stop=".")
    assert [choice.content + "." for choice in answer.choices] == [PARIS] * 5


def test_the_samplers_settings(server: Server) -> None:
    def said(**body: object) -> str:
        return server.ask(FRANCE, **{"max_tokens": 7} | body).only.content

    hot = {"temperature": 2, "seed": 1}
    assert said(**hot) != PARIS
    assert said(**hot, top_k=1) == said(**hot, top_p=0) == said(**hot, min_p=1) == PARIS
    assert "capital" not in said(logit_bias={CAPITAL: -100}, max_tokens=2)
    assert said(logit_bias={CAPITAL: 100}, max_tokens=2) == " capital capital"


def test_logprobs(server: Server) -> None:
    logprobs = server.complete(FRANCE, logprobs=True, top_logprobs=3, stop=".").choices[0].logprobs
    assert logprobs and logprobs.content
    assert "".join(token.token for token in logprobs.content) + "." == PARIS
    for token in logprobs.content:
        first, second, third = token.top_logprobs
        assert (first.token, first.logprob) == (token.token, token.logprob)
        assert first.logprob > second.logprob > third.logprob
        assert 0.3 < sum(math.exp(each.logprob) for each in token.top_logprobs) <= 1


def test_a_thinking_budget_is_forced(server: Server) -> None:
    thinking = chat("Tell me about the sea.", "<think>")
    free = server.ask(thinking, max_tokens=14)
    assert (free.only.content, free.reasoning_tokens) == ("", 14)

    cut = server.ask_both_ways(
        thinking, max_tokens=14, min_tokens=14, thinking_token_budget=5, logprobs=True
    )
    assert cut.only.reasoning == server.ask(thinking, max_tokens=5).only.reasoning + "\n" != "\n"
    assert cut.reasoning_tokens == 5 + len(["\n", "</", "think", ">"])
    assert b"".join(cut.only.tokens).decode() == cut.only.content != ""


def test_a_marker_in_the_users_text_opens_nothing(server: Server) -> None:
    assert server.ask(chat("Say <think>"), max_tokens=1).reasoning_tokens == 0


def test_concurrent_clients_get_what_they_get_alone(server: Server) -> None:
    questions = ["List three fruits.", "Who wrote Hamlet?", "Count to five.", "Describe a tree."]
    requests = [chat(question) for question in [*questions, "Repeat: " + "tick tock " * 40]]
    body = {"max_tokens": 24, "stop": "\n\n", "logprobs": True}
    alone = [server.ask(each, **body) for each in requests]
    with ThreadPoolExecutor(len(requests)) as pool:
        together = list(pool.map(lambda each: server.stream(each, **body), requests))
    assert together == alone
    for one, other in zip(together, alone, strict=True):
        assert one.only.logprobs == pytest.approx(other.only.logprobs, abs=2e-4)


@pytest.mark.parametrize("stream", [True, False])
def test_a_client_that_goes_away_frees_its_slots(server: Server, stream: bool) -> None:
    with closing(server.connect()) as connection:
        connection.request("POST", CHAT, json.dumps(ENDLESS | {"stream": stream, "n": 4}))
        server.wait_for_rows(4)  # three in slots, and one that waits
    server.wait_for_rows(0)
    assert server.ask(FRANCE, max_tokens=7).only.content == PARIS


def test_a_request_joins_a_batch_that_is_streaming(server: Server) -> None:
    with server.client.chat.completions.create(
        model="any", messages=FRANCE, stream=True, extra_body=ENDLESS
    ) as endless:
        assert next(filter(None, (chunk.choices[0].delta.content for chunk in endless)))
        assert server.ask(FRANCE, max_tokens=7).only.content == PARIS
        assert server.rows() == 1
    server.wait_for_rows(0)


def test_a_full_queue_turns_clients_away(server: Server) -> None:
    with closing(server.connect()) as connection:
        connection.request("POST", CHAT, json.dumps(ENDLESS | {"n": 6}))
        server.wait_for_rows(6)
        with pytest.raises(openai.APIStatusError, match="503.*the queue is full"):
            server.ask(FRANCE)
    server.wait_for_rows(0)


def test_a_client_that_has_seen_its_end_has_left_the_queue(server: Server) -> None:
    for _ in range(10):
        assert len(server.stream(FRANCE, n=6, max_tokens=1).choices) == 6
