"""The bridge as a client in any language sees it: lines in, lines out, and an exit status."""

import json
import os
import subprocess
import unittest
from typing import Any

BRIDGE = os.environ["TOKENSTOP_BRIDGE"]
CHECK = {"type": "check", "version": 2, "profile": {"features": ["eos"]}, "scenarios": 0}
NEXT = {"type": "next", "feeds": [{"row": 0}]}
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def lines(*messages: object) -> bytes:
    return b"".join(json.dumps(message).encode() + b"\n" for message in messages)


def with_profile(**members: object) -> bytes:
    return lines(CHECK | {"profile": {"features": ["eos"]} | members})


def ask(bridge: subprocess.Popen[bytes], message: object) -> dict[str, Any]:
    bridge.stdin.write(lines(message))
    bridge.stdin.flush()
    return json.loads(bridge.stdout.readline())


class Conversation(unittest.TestCase):
    def converse(self, *, stops_at_eos: bool) -> tuple[dict[str, Any], int]:
        with subprocess.Popen(BRIDGE, **PIPES) as bridge:
            message = ask(bridge, CHECK)
            while message["type"] == "trial":
                eos, tokens = message["scripts"][0]["eos"], []
                while (reply := ask(bridge, NEXT))["type"] == "samples":
                    token = reply["steps"][0][0]["id"]
                    if stops_at_eos and token in eos:
                        break
                    tokens.append(token)
                message = ask(bridge, {"type": "done", "returned": [{"tokens": tokens}]})
            return message, bridge.wait(timeout=60)

    def test_a_right_loop_passes_and_the_status_is_0(self) -> None:
        report, status = self.converse(stops_at_eos=True)
        self.assertEqual((report["passed"], report["failures"], status), (True, [], 0))
        self.assertIn("returned tokens", report["checked"])

    def test_a_runaway_loop_is_aborted_and_the_status_is_1(self) -> None:
        report, status = self.converse(stops_at_eos=False)
        self.assertEqual([failure["fault"] for failure in report["failures"]], ["missed_eos"])
        self.assertEqual((report["passed"], status), (False, 1))


class Version1(unittest.TestCase):
    def converse(self, returned: object, **profile: object) -> tuple[list[Any], dict[str, Any]]:
        """The scripts and the report, for a loop that returns the same whatever it is given."""
        first = CHECK | {"version": 1, "profile": profile, "scenarios": 30, "shrink_budget": 0}
        scripts = []
        with subprocess.Popen(BRIDGE, **PIPES) as bridge:
            message = ask(bridge, first)
            while message["type"] == "trial":
                scripts += message["scripts"]
                rows = [returned] * len(message["scripts"])
                message = ask(bridge, {"type": "done", "returned": rows})
        return scripts, message

    def test_reasoning_is_accepted_and_skipped(self) -> None:
        scripts, report = self.converse({"reason": "eos"}, features=["eos", "reasoning"])
        self.assertEqual({script["reasoning"] for script in scripts}, {None})
        self.assertTrue(report["passed"])
        self.assertIn("reasoning", report["skipped"])

    def test_all_has_no_markup(self) -> None:
        scripts, _ = self.converse({}, features=["all"])
        self.assertEqual({script["markup"] for script in scripts}, {None})
        self.assertTrue(any(script["repetition"] for script in scripts))

    def test_wrong_split_has_kinds_and_waives_them(self) -> None:
        _, report = self.converse({"answer": "a"}, features=["eos", "markup"])
        (failure,) = report["failures"]
        self.assertEqual(failure["fault"], "wrong_split")
        self.assertLessEqual({"text_lost", "wrong_channel"}, {k["fault"] for k in failure["kinds"]})
        _, report = self.converse(
            {"answer": "a"}, features=["eos", "markup"], waived=["wrong_split"]
        )
        self.assertTrue(report["passed"])
        self.assertGreater(report["waived"]["wrong_split"], 0)

    def test_a_fault_keeps_the_name_that_it_had(self) -> None:
        first = {"type": "check_parser", "version": 1, "turns": 5, "shrink_budget": 9}
        for waived in ([], ["lost_text"]):
            with subprocess.Popen(BRIDGE, **PIPES) as bridge:
                message = ask(bridge, first | {"profile": {"family": "qwen3", "waived": waived}})
                while message["type"] == "turn":
                    message = ask(bridge, {"type": "done", "whole": {}})
            faults = [failure["fault"] for failure in message["failures"]]
            self.assertEqual(faults.count("lost_text"), 1 - len(waived))
            self.assertEqual(list(message["waived"]), waived)
        _, report = self.converse({}, features=["eos"], waived=["extra_call"])
        self.assertEqual(report["waived"], {"extra_call": 0})
        self.assertNotIn("closing_tokens", report["reached"])


class Refusal(unittest.TestCase):
    def assert_refused(self, sent: bytes, why: str) -> None:
        bridge = subprocess.run(BRIDGE, input=sent, capture_output=True, timeout=60)
        last = json.loads(bridge.stdout.splitlines()[-1])
        self.assertEqual((last["type"], bridge.returncode), ("error", 2))
        self.assertRegex(last["message"], why)
        self.assertEqual(bridge.stderr.decode(), f"bridge: {last['message']}\n")

    def test_broken_lines(self) -> None:
        for line in (b"Loading weights", b'{"type": "ne', b'"\xff"', b"\0", b"[" * 100000):
            with self.subTest(line=line[:20]):
                self.assert_refused(lines(CHECK) + line + b"\n", "^line 2: ")

    def test_blank_lines_crlf_and_a_byte_order_mark_are_read_and_counted(self) -> None:
        sent = b"\xef\xbb\xbf" + lines(CHECK, NEXT).replace(b"\n", b"\r\n \r\n") + b"[]"
        self.assert_refused(sent, r"^line 5: the line is \[\], but must be an object")

    def test_bad_first_messages(self) -> None:
        for sent, why in (
            (lines(NEXT), 'type is "next", but must be "check"'),
            (lines(CHECK | {"version": 3, "new": 1}), "version is 3, but .* versions 1 and 2"),
            (lines({"type": "check"}), "version is missing"),
            (lines(CHECK | {"scenarios": -1}), "scenarios is -1"),
            (with_profile(features=["stops"]), r'features\[0\] is "stops", .* stop_strings'),
            (with_profile(hold_back="safe"), 'unknown key "profile.hold_back"'),
            (with_profile(waived=["lost"]), "must be one of .*lost_at_cap"),
            (with_profile(max_sizes={"row": 1}), 'unknown key "profile.max_sizes.row"'),
            (with_profile(markup="qwen"), "no preset is called"),
            (with_profile(vocabulary={"tokens": [{"id": -1, "piece": "a"}]}), "id is -1"),
        ):
            with self.subTest(why):
                self.assert_refused(sent, f"^line 1: .*{why}")

    def test_a_profile_that_no_scenario_fits(self) -> None:
        self.assert_refused(
            lines(CHECK | {"profile": {"features": []}, "scenarios": 1}), "no row can end"
        )

    def test_bad_messages_in_a_trial(self) -> None:
        for message, why in (
            (CHECK, "must be one of next, stream, done, threw"),
            ({"type": "next", "feeds": [{"row": 1}]}, r"feeds\[0\].row is 1"),
            ({"type": "stream", "name": "hidden"}, "must be one of text, token, logprob"),
            ({"type": "stream", "name": "text", "value": [256]}, r"value\[0\] is 256"),
            ({"type": "stream", "name": "token", "value": 2**31}, "value is 2147483648"),
            ({"type": "done", "returned": []}, "one entry for each"),
            ({"type": "done", "returned": [{"reason": "tired"}]}, 'reason is "tired"'),
        ):
            with self.subTest(why):
                self.assert_refused(lines(CHECK, message), f"^line 2: .*{why}")

    def test_a_loop_that_ignores_an_abort(self) -> None:
        self.assert_refused(lines(CHECK, *[NEXT] * 2000), "after an abort")

    def test_input_that_closes(self) -> None:
        for sent in (b"", lines(CHECK), lines(CHECK, NEXT)):
            with self.subTest(sent):
                self.assert_refused(sent, "standard input was closed before the report")

    def test_a_line_at_the_limit_is_read(self) -> None:
        self.assert_refused(lines(CHECK).strip().ljust(2**24) + b"\n", "closed before the report")

    def test_a_longer_line_is_refused_before_it_ends(self) -> None:
        with subprocess.Popen(BRIDGE, **PIPES) as bridge:
            bridge.stdin.write(b" " * (2**24 + 1))
            bridge.stdin.flush()
            self.assertEqual(bridge.wait(timeout=60), 2)
            self.assertIn(b"line 1: past the limit of 16777216 bytes", bridge.stderr.read())

    def test_output_that_closes(self) -> None:
        with subprocess.Popen(BRIDGE, **PIPES) as bridge:
            ask(bridge, CHECK)
            bridge.stdout.close()
            bridge.stdin.write(lines(NEXT))
            bridge.stdin.flush()
            self.assertEqual(bridge.wait(timeout=60), 2)
            self.assertEqual(bridge.stderr.read(), b"bridge: cannot write to standard output\n")


if __name__ == "__main__":
    unittest.main()
