"""The check of parsers, on faulty ones written with no sight of its turns."""

import json
import re
import unittest
from dataclasses import replace

from faulty_parsers import BUGS, WITNESS_TOOLS, QwenFunction
from tokenstop_harness import ParsedCall, ParserTrial, check_parser, run_parser

# The harness writes no turn that shows this.
MISSED = {"ends_a_value_at_any_closer"}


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
        for name in sorted(BUGS.keys() - MISSED):
            parser = BUGS[name].parser
            # Most show in a few turns, which saves time.
            reports = (
                run_parser(parser.profile, parser.adapter(name), turns=turns, shrink_budget=0)
                for turns in (10, 40, 150, 500)
            )
            with self.subTest(name):
                self.assertFalse(all(reports))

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
