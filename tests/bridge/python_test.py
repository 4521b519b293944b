"""tokenstop_harness.py as a Python engine's tests use it."""

import array
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import typing
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from unittest.mock import Mock, patch

import tokenstop_harness
from loops import BATCH_PROFILE, PLANS, TEXT_PROFILE, batch_loop, split_loop, text_loop, turn_loop
from tokenstop_harness import (
    BridgeError,
    Feature,
    Marker,
    Profile,
    Quote,
    Sizes,
    Trial,
    Vocabulary,
    check,
    run,
)

EOS_ONLY = Profile({"eos"})


def until_eos(trial: Trial) -> list[tokenstop_harness.Sample]:
    samples = []
    while (sample := trial.model.next()).id not in trial.script().eos:
        samples.append(sample)
    return samples


class Reports(unittest.TestCase):
    def test_a_right_text_loop_passes(self) -> None:
        checked = check(TEXT_PROFILE, text_loop, scenarios=300).checked
        for aspect in ("streamed text", "holdback timing", "returned text", "sampled count"):
            self.assertIn(aspect, checked)

    def test_pythons_decoder_passes_invalid_utf8_with_safe_holdback(self) -> None:
        profile = Profile({"eos", "stop_strings", "invalid_utf8"}, holdback="safe")
        self.assertNotIn("invalid_utf8", check(profile, text_loop, scenarios=200).skipped)

    def test_a_right_batch_loop_passes(self) -> None:
        report = check(BATCH_PROFILE, batch_loop, scenarios=200)
        for aspect in ("streamed tokens", "streamed logprobs", "returned logprobs", "model inputs"):
            self.assertIn(aspect, report.checked)
        self.assertNotIn("cancellation", report.skipped)

    def test_a_fault_is_named_and_shrunk(self) -> None:
        report = run(TEXT_PROFILE, partial(text_loop, flushes=False), seed=7, scenarios=50)
        self.assertFalse(report)
        self.assertEqual(list(report.failures), ["lost_at_cap"])
        self.assertEqual(report.failures["lost_at_cap"].scripts[0].max_tokens, 1)
        self.assertIn("seed 7", report.text)

    def test_check_raises_the_whole_report(self) -> None:
        arguments = TEXT_PROFILE, partial(text_loop, flushes=False)
        with self.assertRaises(AssertionError) as raised:
            check(*arguments, scenarios=50)
        self.assertEqual(str(raised.exception), run(*arguments, scenarios=50).text)

    def test_an_adapter_that_reports_nothing_fails(self) -> None:
        with self.assertRaisesRegex(AssertionError, "reported nothing"):
            check(EOS_ONLY, lambda trial: None, scenarios=0)


class Values(unittest.TestCase):
    def test_every_byte_survives_both_ways(self) -> None:
        pieces = {10 + byte: bytes([byte]) for byte in range(256)} | {300: "\u2028🙂".encode()}
        vocabulary = Vocabulary(pieces, eos={2: "</s>"})
        profile = Profile(
            {"eos", "invalid_utf8"}, holdback="safe", raw_bytes=True, vocabulary=vocabulary
        )
        seen = {}

        def adapter(trial: Trial) -> None:
            send, samples = trial.text_callback(), until_eos(trial)
            seen.update((sample.id, sample.piece) for sample in samples)
            trial.returned().text = b"".join(pieces[sample.id] for sample in samples)
            send(trial.returned().text.decode(errors="surrogateescape"))

        check(profile, adapter, scenarios=1000)
        self.assertLessEqual(seen.items(), pieces.items())
        self.assertLessEqual({b"\0", b"\n", b"\r", b"\x80", b"\xff"}, set(seen.values()))

    def test_a_spoilt_byte_is_found(self) -> None:
        def adapter(trial: Trial) -> None:
            trial.returned().text = "".join(sample.text for sample in until_eos(trial))

        report = run(Profile({"eos", "utf8"}), adapter, scenarios=50)
        self.assertEqual(list(report.failures), ["split_character"])

    def test_a_logprob_that_is_not_finite_is_a_fault_of_the_loop(self) -> None:
        def adapter(logprob: float, trial: Trial) -> None:
            trial.returned().logprobs = array.array("f", [logprob for _ in until_eos(trial)])

        for logprob in ("-inf", "inf", "nan"):
            report = run(EOS_ONLY, partial(adapter, float(logprob)), scenarios=5)
            self.assertEqual(list(report.failures), ["logprobs_out_of_line"])
            self.assertIn(f"[{logprob}]", report.text)

    def test_arrays_and_other_threads_are_taken(self) -> None:
        def adapter(trial: Trial) -> None:
            samples = pool.submit(until_eos, trial).result()
            trial.returned().tokens = array.array("i", [sample.id for sample in samples])

        with ThreadPoolExecutor() as pool:
            self.assertIn("returned tokens", check(EOS_ONLY, adapter, scenarios=20).checked)

    def test_each_feature_reaches_the_generator(self) -> None:
        def skipped(*features: Feature) -> frozenset[str]:
            profile = Profile({"eos", "stop_strings", *features})
            return frozenset(
                run(profile, lambda trial: trial.model.next_step(), scenarios=100).skipped
            )

        names = typing.get_args(Feature)  # Chats has those after "markup"
        features = set(names[: names.index("markup") + 1]) - {"eos", "stop_strings", "matched_stop"}
        self.assertEqual(len({skipped(), *map(skipped, features)}), len(features) + 1)

    def test_scripts_agree_with_the_replay_line(self) -> None:
        def adapter(trial: Trial) -> None:
            if trial.script().repetition:
                raise ValueError

        failure = run(Profile({"eos", "stop_strings", "repetition"}), adapter)
        (script,), line = failure.failures["threw"].scripts, failure.failures["threw"].replay
        rules = json.loads(line)["rules"]
        self.assertEqual(vars(script.repetition), rules["repetition"])
        self.assertEqual([sample.id for sample in script.samples], json.loads(line)["tokens"])


class Designs(unittest.TestCase):
    def test_sizes_are_reached_and_not_passed(self) -> None:
        profile = replace(TEXT_PROFILE, max_sizes=Sizes(stops=4, tokens=40, id=500))
        reached = check(profile, text_loop, scenarios=500).reached
        self.assertEqual((reached.stops, reached.tokens), (4, 40))
        self.assertLessEqual(reached.id, 500)

    def test_a_waived_rule_is_counted_and_passes(self) -> None:
        profile = replace(TEXT_PROFILE, waived={"lost_at_cap"})
        report = check(profile, partial(text_loop, flushes=False), scenarios=50)
        self.assertGreater(report.waived["lost_at_cap"], 0)

    def test_another_tie_break_fails_with_a_hint(self) -> None:
        profile = replace(TEXT_PROFILE, tie_break="first_end_then_list_order")
        self.assertIn("FirstEnd", run(profile, text_loop, scenarios=300).hints[0])

    def test_a_cut_at_whole_tokens_is_not_a_cut_at_a_byte(self) -> None:
        report = run(replace(TEXT_PROFILE, cut="whole_tokens"), text_loop, scenarios=50)
        self.assertIn("stop_leaked", report.failures)

    def test_a_budget_of_0_shrinks_nothing(self) -> None:
        def trials(**options: int) -> int:
            adapter = Mock(wraps=partial(text_loop, flushes=False))
            run(TEXT_PROFILE, adapter, scenarios=20, **options)
            return adapter.call_count

        self.assertLess(trials(shrink_budget=0), trials())

    def test_the_vocabulary_names_the_poison(self) -> None:
        vocabulary = Vocabulary({5: "a", 9: "b"}, eos={2: ""}, poison=(7, "?"))
        past_the_end = set()

        def adapter(trial: Trial) -> None:
            until_eos(trial)
            sample = trial.model.next()
            past_the_end.add((sample.id, trial.model.piece(sample.id), trial.model.vocabulary_size))

        run(replace(EOS_ONLY, vocabulary=vocabulary), adapter, scenarios=5)
        self.assertEqual(past_the_end, {(7, b"?", 10)})

    def test_a_loop_that_reads_its_prompt_as_output_fails(self) -> None:
        def adapter(trial: Trial) -> None:
            pieces = [trial.model.piece(sample.id) for sample in trial.script().prompt]
            self.assertEqual(pieces, [sample.piece for sample in trial.script().prompt])
            trial.returned().text = b"".join(pieces + [sample.piece for sample in until_eos(trial)])

        failures = run(EOS_ONLY, adapter, scenarios=200).failures
        self.assertNotIn("threw", failures)
        self.assertTrue(next(iter(failures.values())).scripts[0].prompt)

    def test_state_that_carries_over_comes_with_the_scenario_before(self) -> None:
        left_over = []

        def adapter(trial: Trial) -> None:
            tokens = [sample.id for sample in until_eos(trial)]
            trial.returned().tokens = left_over + tokens
            left_over[:] = tokens[3:4] if not left_over else []

        failure = run(EOS_ONLY, adapter, scenarios=100).failures["state_carried_over"]
        self.assertGreater(len(failure.before[0].samples), 4)


class Channels(unittest.TestCase):
    PROFILE = Profile({"eos", "markup"}, holdback="safe", markup=PLANS)

    def test_a_right_split_passes(self) -> None:
        def adapter(trial: Trial) -> None:
            self.assertEqual(trial.script().markup, PLANS)
            split_loop(trial)

        self.assertNotIn("markup", check(self.PROFILE, adapter, scenarios=200).skipped)

    def test_each_wrong_channel_is_found(self) -> None:
        def returns(member: str, value: object, trial: Trial) -> None:
            split_loop(trial)
            setattr(trial.returned(), member, value)

        def streams(channel: str, trial: Trial) -> None:
            split_loop(trial)
            trial.channel_callback(channel)("!")

        for adapter in (
            partial(returns, "answer", ""),
            partial(returns, "reasoning", ""),
            partial(returns, "tool_calls", []),
            *(partial(streams, channel) for channel in ("answer", "reasoning", "tool_call")),
        ):
            with self.subTest(adapter.args):
                failures = run(self.PROFILE, adapter, scenarios=50).failures
                self.assertTrue(failures.keys() & {"text_lost", "text_added"})

    def test_a_preset_is_spelled_out(self) -> None:
        adapter = Mock()
        run(replace(self.PROFILE, markup="qwen3"), adapter, scenarios=1)
        markup = adapter.call_args.args[0].script().markup
        self.assertIn("<think>", [each.text for each in markup.sections[markup.start].markers])


class Chats(unittest.TestCase):
    PROFILE = Profile(
        {"eos", "hidden_tokens", "thinking_budget", "chat_prompt", "prefill"}
        | {"reasoning_tokens", "answer_logprobs", "call_index", "channel_order"},
        markup=PLANS,
        blanks="kept",
        markers_are_tokens=True,
        max_sizes=Sizes(tokens=40),
    )

    def test_a_right_loop_passes_with_all_that_it_declares_checked(self) -> None:
        report = check(self.PROFILE, turn_loop, scenarios=150)
        self.assertEqual(
            report.skipped[-3:], ["repetition", "full_markup", "split or joined markers"]
        )
        self.assertEqual(
            report.checked[-4:],
            ["reasoning tokens", "answer logprobs", "call index", "channel order"],
        )

    def test_each_bug_is_named(self) -> None:
        for bug, fault in (
            ("budget", "wrong_budget"),
            ("hidden", "hidden_leaked"),
            ("index", "wrong_call_index"),
            ("negative index", "wrong_call_index"),
            ("logprobs", "wrong_answer_logprobs"),
            ("prefill", "wrong_channel"),
        ):
            with self.subTest(bug):
                adapter = partial(turn_loop, bug=bug)
                report = run(self.PROFILE, adapter, scenarios=100, shrink_budget=0)
                self.assertIn(fault, report.failures)

    def test_blanks_are_a_fault_of_their_own(self) -> None:
        profile = replace(Channels.PROFILE, blanks="kept")
        report = run(profile, split_loop, scenarios=100, shrink_budget=0)
        self.assertEqual(list(report.failures), ["wrong_blanks"])
        check(replace(profile, blanks="trimmed"), split_loop, scenarios=50)
        waived = check(
            replace(profile, waived={"wrong_blanks", "text_lost"}), split_loop, scenarios=20
        )
        self.assertEqual(waived.turned_off, ["streamed channels", "returned channels"])

    def test_the_stop_that_matched_is_judged(self) -> None:
        def adapter(trial: Trial) -> None:
            text_loop(trial)
            trial.returned().stop_string = "".join(trial.script().stop_strings[:1])

        profile = replace(TEXT_PROFILE, features={*TEXT_PROFILE.features, "matched_stop"})
        self.assertEqual(list(run(profile, adapter, scenarios=0).failures), ["wrong_stop"])

    def test_a_preset_has_its_conditions_only_for_a_loop_that_knows_them(self) -> None:
        def sections(feature: Feature, preset: str) -> dict[str, tokenstop_harness.Section]:
            adapter = Mock()
            run(Profile({"eos", feature}, markup=preset), adapter, scenarios=0)
            return adapter.call_args.args[0].script().markup.sections

        qwen, gemma = (sections("full_markup", name).values() for name in ("qwen3", "gemma4"))
        self.assertTrue(any(Quote('"', '"', True) in section.quotes for section in qwen))
        self.assertTrue(any(section.otherwise for section in gemma))
        self.assertTrue(any(each.hidden_only for section in gemma for each in section.markers))
        for preset in ("qwen3", "deepseek", "gemma4", "harmony"):
            for section in sections("markup", preset).values():
                plain = [Marker(each.text, each.to, each.leading) for each in section.markers]
                self.assertEqual(section, tokenstop_harness.Section(section.channel, plain))


class Trouble(unittest.TestCase):
    def test_an_exception_is_a_fault_with_its_place(self) -> None:
        def adapter(trial: Trial) -> None:
            raise KeyError("kv\x1b[2J\ud800")

        report = run(EOS_ONLY, adapter, scenarios=5)
        self.assertEqual(list(report.failures), ["threw"])
        self.assertRegex(report.text, r"KeyError: 'kv.*\(python_test.py:\d+\)")
        self.assertNotIn("\x1b", report.text)

    def test_a_runaway_loop_is_stopped_though_it_catches_exceptions(self) -> None:
        def adapter(trial: Trial) -> None:
            send = trial.text_callback()
            try:
                while True:
                    with contextlib.suppress(Exception):
                        trial.model.next()
            finally:
                send("")

        report = run(EOS_ONLY, adapter, scenarios=5)
        self.assertEqual(list(report.failures), ["missed_eos"])
        self.assertIn("the loop never ended", report.text)

    def test_endless_streaming_is_stopped(self) -> None:
        def adapter(trial: Trial) -> None:
            send = trial.text_callback()
            while True:
                send("")

        self.assertIn("streamed without end", run(EOS_ONLY, adapter, scenarios=0).text)

    def test_streaming_a_long_output_at_its_end_byte_by_byte_is_not_endless(self) -> None:
        def adapter(trial: Trial) -> None:
            send = trial.text_callback()
            for byte in b"".join(sample.piece for sample in until_eos(trial)):
                send(bytes([byte]))

        report = check(replace(EOS_ONLY, holdback="safe"), adapter, scenarios=200)
        self.assertGreater(report.reached.piece_length, 200)

    def test_a_callback_of_an_earlier_trial_is_refused(self) -> None:
        callbacks = []

        def adapter(trial: Trial) -> None:
            callbacks.append(trial.text_callback())
            callbacks[0]("")

        self.assertIn("a trial that is over", run(EOS_ONLY, adapter, scenarios=5).text)

    def test_a_refused_message_is_raised_though_the_engine_swallows_it(self) -> None:
        def adapter(trial: Trial) -> None:
            with contextlib.suppress(Exception):
                trial.token_callback()("a")

        with self.assertRaisesRegex(BridgeError, 'value is "a", but must be a whole number'):
            run(EOS_ONLY, adapter)

    def test_a_line_past_the_limit_is_named(self) -> None:
        with self.assertRaisesRegex(BridgeError, "past the limit of 16777216 bytes"):
            run(EOS_ONLY, lambda trial: trial.text_callback()("a" * 2**25))

    def test_a_bridge_that_dies_is_named(self) -> None:
        def adapter(trial: Trial) -> None:
            trial._bridge._process.kill()
            until_eos(trial)

        with self.assertRaisesRegex(BridgeError, "ended with status -9"):
            run(EOS_ONLY, adapter)

    def test_an_interrupt_passes_through_and_ends_the_bridge(self) -> None:
        processes = []

        def adapter(trial: Trial) -> None:
            processes.append(trial._bridge._process)
            raise KeyboardInterrupt

        self.assertRaises(KeyboardInterrupt, run, EOS_ONLY, adapter)
        self.assertIsNotNone(processes[0].returncode)

    def test_a_program_that_is_no_bridge_is_named(self) -> None:
        for program, why in (("no/such/bridge", "cannot start"), ("pwd", "sent no message")):
            with (
                patch.dict(os.environ, TOKENSTOP_BRIDGE=program),
                self.assertRaisesRegex(BridgeError, why),
            ):
                run(EOS_ONLY, text_loop)

    def test_a_copy_outside_a_checkout_says_what_to_set(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(tokenstop_harness.__file__, folder)
            program = "from tokenstop_harness import *; run(Profile([]), print)"
            environment = os.environ | {"TOKENSTOP_BRIDGE": "", "PYTHONPATH": folder}
            python = subprocess.run(
                [sys.executable, "-c", program], env=environment, capture_output=True, cwd=folder
            )
        self.assertIn(b"set TOKENSTOP_BRIDGE", python.stderr)


if __name__ == "__main__":
    unittest.main()
