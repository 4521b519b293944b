"""The check of parsers, on a right parser of Qwen 3's JSON and on copies with one fault each."""

import json
import re
import unittest
from dataclasses import replace
from pathlib import Path
from typing import get_args

from tokenstop_harness import (
    BridgeError,
    ParsedCall,
    ParsedMessage,
    ParserProfile,
    ParserTrial,
    TurnFeature,
    check_parser,
    run_parser,
)

STRAYS = ["calls_in_thinking", "slips"]  # which `parse` does not read
QWEN = ParserProfile("qwen3", ["json"], without=STRAYS)
CALL = re.compile(r'<tool_call>\n(?=\{"name")')
PAGE = (Path(__file__).parents[2] / "docs/harness.md").read_text()


def parse(trial: ParserTrial) -> ParsedMessage:
    message, text = ParsedMessage(), trial.text
    if trial.starts_in_thinking or text.startswith("<think>"):
        message.reasoning, _, text = text.removeprefix("<think>").partition("</think>")
    while opener := CALL.search(text):
        message.add(answer=text[: opener.start()])
        try:
            call, end = json.JSONDecoder().raw_decode(text, opener.end())
        except ValueError:
            message.add(answer="" if trial.is_cut else text[opener.start() :])
            return message
        message.calls.append(ParsedCall(call["name"], json.dumps(call["arguments"])))
        text = text[end + len("\n</tool_call>") :]
    message.add(answer=text)
    return message


def spoilt(spoil):
    """An adapter whose streamed message has been through `spoil(message, trial)`."""

    def adapter(trial: ParserTrial) -> None:
        trial.whole, trial.streamed = parse(trial), parse(trial)
        spoil(trial.streamed, trial)

    return adapter


def in_text(change):
    return lambda message, trial: setattr(message, "answer", change(message.answer, trial))


def in_calls(change):
    return lambda message, _: setattr(message, "calls", change(message.calls))


def in_arguments(old, new):
    return in_calls(
        lambda calls: [ParsedCall(each.name, re.sub(old, new, each.arguments)) for each in calls]
    )


def complete_cut_call(message, trial):
    if trial.is_cut and (cut := re.search(r'"name": "(\w+)", "arguments": \{"\w*$', trial.text)):
        message.calls.append(ParsedCall(cut[1], "{}"))


def think_aloud(message, trial):
    if trial.starts_in_thinking and message.reasoning.strip():
        message.reasoning, message.answer = "", message.reasoning + message.answer


def leak_split_closer(answer, trial):
    is_split = "</think>" in trial.text and not any("</think>" in each for each in trial.pieces)
    has_thought = trial.starts_in_thinking or trial.text.startswith("<think>")
    return "</think>" * (is_split and has_thought) + answer


FAULTS = {
    "threw": lambda message, _: [1 / len(json.loads(each.arguments)) for each in message.calls],
    "missing_call": in_calls(lambda calls: list({repr(each): each for each in calls}.values())),
    "extra_call": in_calls(lambda calls: calls + calls[-1:] * 2),
    "wrong_name": in_calls(
        lambda calls: [ParsedCall(each.name.split(".")[-1], each.arguments) for each in calls]
    ),
    "invalid_arguments": in_arguments(r"^\{\}$", ""),
    "wrong_arguments": in_arguments("9007199254740993", "9007199254740992"),
    "wrong_type": in_arguments(r': "(10115)"', r": \1"),
    "completed_cut_call": complete_cut_call,
    "wrong_channel": think_aloud,
    "marker_leaked": in_text(leak_split_closer),
    "text_lost": in_text(lambda answer, _: answer.removesuffix("<")),
    "text_added": in_text(lambda answer, _: answer.replace("🙂", "\ufffd")),
    "wrong_blanks": in_text(lambda answer, _: answer.strip()),
}


class WithAFamily(unittest.TestCase):
    def test_a_right_parser_passes(self) -> None:
        report = check_parser(QWEN, spoilt(lambda *_: None))
        self.assertEqual(report.checked, ["streamed", "whole"])
        doubts = get_args(TurnFeature)[get_args(TurnFeature).index("examples") :]
        self.assertEqual(report.skipped, [*STRAYS, *doubts])

    def test_each_fault_is_named_alone_and_shrunk(self) -> None:
        for fault, spoil in FAULTS.items():
            with self.subTest(fault):
                report = run_parser(QWEN, spoilt(spoil), turns=200)
                self.assertEqual(list(report.failures), [fault], report.text)
                smallest = report.failures[fault].trial
                self.assertLessEqual(len(smallest.pieces), 2, report.text)
                self.assertLess(len(smallest.text), 170, report.text)

    def test_a_profile_forgives_what_it_declares(self) -> None:
        for fault, declared in (
            ("wrong_blanks", {"trims_blanks": True}),
            ("marker_leaked", {"without": [*STRAYS, "split_markers"]}),
            ("wrong_channel", {"without": [*STRAYS, "thinking_in_prompt"]}),
            ("missing_call", {"without": [*STRAYS, "several_calls"]}),
            ("wrong_type", {"without": [*STRAYS, "ambiguous_strings"]}),
            ("completed_cut_call", {"without": [*STRAYS, "cut_turns"]}),
        ):
            check_parser(replace(QWEN, **declared), spoilt(FAULTS[fault]), turns=200)

    def test_each_way_to_stray_is_a_feature(self) -> None:
        for feature in STRAYS:
            profile = replace(QWEN, without=[feature])
            report = run_parser(profile, spoilt(lambda *_: None), turns=100, shrink_budget=0)
            self.assertIn("missing_call", report.failures)

    def test_a_waived_fault_is_counted(self) -> None:
        profile = replace(QWEN, waived=["wrong_channel"])
        report = check_parser(profile, spoilt(think_aloud), turns=50)
        self.assertGreater(report.waived["wrong_channel"], 0)

    def test_without_every_feature_a_turn_is_a_plain_answer(self) -> None:
        def adapter(trial: ParserTrial) -> None:
            trial.whole = ParsedMessage(answer=trial.text)

        check_parser(ParserProfile("qwen3", without=get_args(TurnFeature)), adapter, turns=50)

    def test_an_adapter_that_reports_nothing_fails(self) -> None:
        with self.assertRaisesRegex(AssertionError, "reported nothing"):
            check_parser(QWEN, lambda _: None, turns=5)

    def test_a_wrong_profile_is_refused(self) -> None:
        for profile, why in (
            (ParserProfile("qwen"), "no family .qwen.. There are: qwen3, deepseek"),
            (ParserProfile("mistral", ["v3"]), "There are: list, call-id, args"),
            (ParserProfile(None, ["json"]), "variants need a family"),
            (ParserProfile("qwen3", samples=["a"]), "samples are for no family"),
            (ParserProfile(samples=["a"], special_tokens=[""]), "is empty"),
            (ParserProfile("qwen3", without=["x"]), "must be one of reasoning"),
            (ParserProfile("qwen3", "json"), "variants is .json., but must be a list"),
        ):
            with self.assertRaisesRegex(BridgeError, why):
                run_parser(profile, print)


class WithNoFamily(unittest.TestCase):
    @staticmethod
    def adapter(trial: ParserTrial) -> None:
        trial.streamed = ParsedMessage(answer="".join(p.replace("[x]", "") for p in trial.pieces))

    def test_the_cutting_must_change_nothing(self) -> None:
        for samples in ([], ["Say [x] twice."]):
            report = run_parser(ParserProfile(samples=samples), self.adapter, turns=100)
            self.assertEqual(list(report.failures), ["depends_on_cutting"])
            self.assertEqual(len(report.failures["depends_on_cutting"].trial.pieces), 2)
        self.assertEqual(report.failures["depends_on_cutting"].trial.text, "[x]")

    def test_a_special_token_can_stay_whole(self) -> None:
        profile = ParserProfile(
            samples=["a[x]"], special_tokens=["[x]", "§", "#"], without=["split_markers"]
        )
        check_parser(profile, self.adapter, turns=100)

    def test_streamed_must_equal_whole(self) -> None:
        report = run_parser(ParserProfile(), spoilt(FAULTS["wrong_name"]), turns=400)
        self.assertEqual(list(report.failures), ["streamed_differs"])


class Page(unittest.TestCase):
    def test_the_example_gives_the_report_that_is_shown(self) -> None:
        names = {}
        page = PAGE.partition("## Checking a parser")[2]
        exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1], names)
        with self.assertRaises(AssertionError) as raised:
            names["test_parser"]()
        self.assertIn(re.search("```text\n(.*?)```", page, re.DOTALL)[1], str(raised.exception))
        without = json.loads(re.search(r"so with `without=(.*?)`", PAGE)[1])
        check_parser(ParserProfile("qwen3", ["json"], without=without), names["adapter"])


if __name__ == "__main__":
    unittest.main()
