"""The check of parsers, on whole parsers that each have one bug."""

import json
import re
import unittest
from dataclasses import replace

from faulty_parsers import BUGS, WITNESS_TOOLS, QwenFunction, QwenJson
from tokenstop_harness import ParsedCall, ParserTrial, check_parser, run_parser

# It shows only in turns that a profile must ask for.
IN_DOUBT = {"ends_a_value_at_any_closer"}


def read_witness(bug, switch):
    """The message, with arguments as values, so that JSON's own spelling is no difference."""
    witness = bug.witness
    pieces = witness.strip("^…").split("¦")
    text = "".join(pieces)
    trial = ParserTrial("", witness[0] == "^", WITNESS_TOOLS, text, pieces, witness[-1] == "…")
    bug.parser.adapter(switch)(trial)
    message = trial.streamed
    return message.reasoning, message.answer, [(c.name, value(c.arguments)) for c in message.calls]


def value(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


class FaultyParsers(unittest.TestCase):
    def test_each_bug_shows_on_its_witness(self):
        for name, bug in BUGS.items():
            with self.subTest(name):
                self.assertNotEqual(read_witness(bug, name), read_witness(bug, None))

    def test_the_right_parsers_pass(self):
        for parser in {bug.parser for bug in BUGS.values()}:
            with self.subTest(parser.__name__):
                check_parser(parser.profile, parser.adapter())

    def test_the_bugs_are_caught(self):
        for name in sorted(BUGS.keys() - IN_DOUBT):
            parser = BUGS[name].parser
            # Most show in a few turns, which saves time.
            reports = (
                run_parser(parser.profile, parser.adapter(name), turns=turns, shrink_budget=0)
                for turns in (10, 40, 150, 500)
            )
            with self.subTest(name):
                self.assertFalse(all(reports))

    def test_a_closer_in_a_value_shows_if_it_is_asked_for(self) -> None:
        profile = replace(QwenFunction.profile, also=["tags_in_values"])
        for bug in (None, *IN_DOUBT):
            report = run_parser(profile, QwenFunction.adapter(bug), turns=200, shrink_budget=0)
            self.assertEqual("missing_call" in report.failures, bug is not None, report.text)

    def test_each_doubt_shows_in_a_parser_that_does_not_heed_it(self) -> None:
        for parser, feature, fault in (
            (QwenJson, "examples", "extra_call"),
            (QwenJson, "sketches", "extra_call"),
            (QwenJson, "broken_calls", "wrong_arguments"),
            (QwenJson, "repeated_headers", "marker_leaked"),
            (QwenFunction, "tags_in_values", "wrong_arguments"),
            (QwenFunction, "odd_schemas", "wrong_type"),
        ):
            with self.subTest(feature):
                profile = replace(parser.profile, also=[feature])
                report = run_parser(profile, parser.adapter(), shrink_budget=0)
                self.assertIn(fault, report.failures, report.text)
                self.assertNotIn(feature, report.skipped)

    def test_a_cap_after_the_arguments_is_not_blamed_for_them(self):
        def adapter(trial):
            QwenFunction.adapter()(trial)
            if re.search(r"</parameter>\n</f\w*>?\n?\Z", trial.text):
                names = re.findall("<function=(.*)>", trial.text)
                trial.streamed.calls[len(names) - 1 :] = [ParsedCall(names[-1], "{}")]

        profile = replace(QwenFunction.profile, without=["reasoning", "slips"])
        report = run_parser(profile, adapter, turns=300, shrink_budget=0)
        self.assertEqual(list(report.failures), ["wrong_arguments"])


if __name__ == "__main__":
    unittest.main()
