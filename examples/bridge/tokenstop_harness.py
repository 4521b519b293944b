"""Checks a decode loop or a parser written in Python with tokenstop's harness.

Call `check(profile, adapter)` or `check_parser(profile, adapter)` in a test. docs/harness.md has
examples.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import shutil
import subprocess
import threading
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal

_PROTOCOL_VERSION = 2
_Json = dict[str, Any]

# `bridge --python-names` writes these from the C++ enums.
# fmt: off
Feature = Literal[
    "eos", "several_eos", "stop_tokens", "stop_strings", "max_tokens", "zero_budget", "min_tokens",
    "batch", "rules_per_row", "speculation", "cancellation", "empty_pieces", "utf8", "invalid_utf8",
    "repetition", "hidden_tokens", "matched_stop", "markup", "full_markup", "thinking_budget",
    "chat_prompt", "prefill", "reasoning_tokens", "answer_logprobs", "call_index", "channel_order",
    "all",
]
Inclusion = Literal[
    "withheld", "kept", "per_script",
]
TieBreak = Literal[
    "first_end", "first_start", "list_order", "first_end_then_list_order",
]
Cut = Literal[
    "at_byte", "whole_tokens",
]
Holdback = Literal[
    "exact", "safe",
]
TokenList = Literal[
    "trimmed", "all_but_eos", "all_sampled",
]
Blanks = Literal[
    "line_breaks_dropped", "kept", "trimmed",
]
TurnFeature = Literal[
    "reasoning", "thinking_in_prompt", "calls", "several_calls", "text_before_calls",
    "text_after_calls", "ambiguous_strings", "markers_in_strings", "markers_in_text", "cut_turns",
    "split_markers", "joined_markers", "calls_in_thinking", "slips", "empty_pieces",
    "long_integers", "malformed_calls", "examples", "sketches", "tags_in_values", "broken_calls",
    "repeated_headers", "odd_schemas",
]
Fault = Literal[
    "state_carried_over", "threw", "never_ended", "wrong_budget", "missed_eos",
    "missed_stop_tokens", "missed_stop_string", "missed_repetition", "missed_cap", "missed_cancel",
    "ended_before_minimum", "ended_early", "step_overrun", "junk_after_end", "junk_logprobs",
    "hidden_leaked", "eos_leaked", "stop_leaked", "last_token_lost", "lost_at_cap", "lost_at_eos",
    "lost_before_stop", "lost_on_cancel", "split_character", "wrong_output", "missing_call",
    "extra_call", "wrong_name", "invalid_arguments", "wrong_arguments", "wrong_type",
    "completed_cut_call", "wrong_channel", "marker_leaked", "text_lost", "text_added",
    "wrong_blanks", "depends_on_cutting", "streamed_differs", "channels_out_of_order",
    "wrong_call_index", "not_returned", "depends_on_neighbours", "logprobs_out_of_line",
    "wrong_answer_logprobs", "wrong_reason", "wrong_stop", "wrong_reasoning_count", "wrong_count",
    "released_early", "held_too_long", "ended_row_fed", "wrong_input", "extra_model_call",
]
# fmt: on

Channel = Literal["answer", "reasoning", "tool_call", "hidden"]
Reason = Literal[
    "eos",
    "stop_tokens",
    "stop_string",
    "repetition",
    "length",
    "cancelled",
    "error",
    "stop",
    "context_full",
]


@dataclass
class Vocabulary:
    """The ids that scenarios may use, and their pieces, for an engine with its own tokenizer."""

    tokens: Mapping[int, str | bytes]
    eos: Mapping[int, str | bytes] | None = None
    poison: tuple[int, str | bytes] | None = None  # what the model gives past a row's end
    hidden: Collection[int] = ()  # of `tokens`, with the feature "hidden_tokens"


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """How large scenarios are. A profile bounds these, and a report says which were reached."""

    stop_length: int | None = None
    stops: int | None = None
    piece_length: int | None = None
    tokens: int | None = None
    prompt_tokens: int | None = None
    rows: int | None = None
    step_width: int | None = None
    period: int | None = None
    eos_ids: int | None = None
    id: int | None = None
    closing_tokens: int | None = None


@dataclass(frozen=True)
class Marker:
    text: str
    to: str
    leading: bool = False
    followed_by: Sequence[str] = ()
    hidden_only: bool = False


@dataclass(frozen=True)
class Quote:
    open: str
    close: str
    has_escapes: bool = False


@dataclass(frozen=True)
class Section:
    channel: Channel
    markers: Sequence[Marker] = ()
    quotes: Sequence[Quote] = ()
    otherwise: str | None = None


@dataclass(frozen=True)
class Markup:
    start: str
    sections: dict[str, Section]


@dataclass
class Profile:
    """What a loop supports, and its choices where more than one is right."""

    features: Collection[Feature]
    _: KW_ONLY
    eos: Inclusion = "withheld"
    stop: Inclusion = "withheld"
    tie_break: TieBreak = "first_end"
    holdback: Holdback = "exact"
    tokens: TokenList = "trimmed"
    layout: Literal["padded", "compact"] = "padded"
    pad: int | None = None
    runs_rows_together: bool = True
    masks_early_eos: bool = False
    raw_bytes: bool = False
    vocabulary: Vocabulary | None = None
    cut: Cut = "at_byte"
    max_sizes: Sizes | None = None
    waived: Collection[Fault] = ()
    markup: Markup | str | None = None  # or a preset's name; else Qwen 3's
    blanks: Blanks = "line_breaks_dropped"
    swallows_stray_markers: bool = False
    markers_are_tokens: bool = False


@dataclass(frozen=True)
class Sample:
    """One token as the model gives it."""

    id: int
    piece: bytes
    logprob: float

    @property
    def text(self) -> str:
        """The piece decoded alone, which spoils a character that is split across tokens."""
        return self.piece.decode(errors="replace")


@dataclass(frozen=True)
class Repetition:
    min_period: int
    max_period: int
    count: int


@dataclass(frozen=True)
class Script:
    """One row: its rules, and what the model will say."""

    eos: list[int]
    stop_tokens: list[list[int]]
    stop_strings: list[str]
    max_tokens: int | None
    min_tokens: int
    include_eos: bool
    include_stop: bool
    repetition: Repetition | None
    markup: Markup | None
    prompt: list[Sample]
    samples: list[Sample]
    hidden: Sequence[int] = ()
    max_reasoning_tokens: int | None = None
    closing_tokens: Sequence[int] = ()
    generation_prompt: str = ""
    prefill: str = ""


@dataclass(slots=True)
class Returned:
    """What a loop returned for one row. Set what it has; the rest is listed as skipped."""

    text: str | bytes | None = None
    tokens: Sequence[int] | None = None
    logprobs: Sequence[float] | None = None
    reason: Reason | None = None
    finish_reason: str | None = None
    sampled: int | None = None
    emitted: int | None = None
    answer: str | bytes | None = None
    reasoning: str | bytes | None = None
    tool_calls: Sequence[str | bytes] | None = None
    reasoning_tokens: int | None = None
    stop_string: str | bytes | None = None
    stop_tokens: Sequence[int] | None = None
    answer_logprobs: Sequence[float] | None = None


@dataclass(frozen=True)
class Failure:
    """One broken rule, and the smallest scenario found that breaks it."""

    fault: str
    rule: str
    count: int
    where: list[str]
    account: str
    scripts: list[Script]  # a loop's
    before: list[Script] | None  # when state carries over, the scenario that ran before
    replay: str
    trial: ParserTrial | None  # a parser's: give it to the adapter to see the fault again


@dataclass(frozen=True, repr=False)
class Report:
    passed: bool
    text: str
    failures: dict[str, Failure]  # by fault, causes before effects
    checked: list[str]
    skipped: list[str]
    reached: Sizes
    waived: dict[str, int]  # how many scenarios broke each waived rule
    hints: list[str]
    turned_off: Sequence[str] = ()  # reported, but a waiver lets it be wrong

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text


class BridgeError(Exception):
    """The check could not be made: the bridge is missing, has ended, or refused a message."""


class _Abort(BaseException):
    """Unwinds a runaway loop, past any `except Exception` in the engine."""


class ScriptedModel:
    """Says what the scripts say, whatever it is fed, and then gives poison.

    A batch is fed as {row: the token that the row is fed}. A token of None is not checked.
    """

    def __init__(self, ask: Callable[[_Json], _Json], trial: _Json, scripts: list[Script]) -> None:
        self._ask = ask
        self.poison = _read_sample(trial["poison"])
        self.vocabulary_size: int = trial["vocabulary_size"]
        self._pieces = {
            sample.id: sample.piece
            for script in scripts
            for sample in script.prompt + script.samples
        }

    def next_steps(self, feeds: Mapping[int, int | None]) -> list[list[Sample]]:
        """One call: for each feed, the tokens of that row's next step."""
        listed = [{"row": row, "input": token} for row, token in feeds.items()]
        steps = self._ask({"type": "next", "feeds": listed})["steps"]
        return [[_read_sample(sample) for sample in step] for step in steps]

    def next_batch(self, feeds: Mapping[int, int | None]) -> list[Sample]:
        """One call, for scripts of one token a step."""
        steps = self.next_steps(feeds)
        if any(len(step) > 1 for step in steps):
            raise ValueError("with speculation in the profile, call next_step or next_steps")
        return [step[0] for step in steps]

    def next_batch_logits(self, feeds: Mapping[int, int | None]) -> list[list[float]]:
        """`next_batch` as log-probabilities, of which the scripted token's is the greatest."""
        # Many tiny probabilities would not add up in a float32, so the first ids share the rest.
        likely = min(self.vocabulary_size, 256)
        rows = []
        for sample in self.next_batch(feeds):
            share = (1 - math.exp(sample.logprob)) / (likely - (sample.id < likely))
            logits = [math.log(share)] * likely + [-40.0] * (self.vocabulary_size - likely)
            logits[sample.id] = sample.logprob
            rows.append(logits)
        return rows

    def next_step(self, token: int | None = None) -> list[Sample]:
        return self.next_steps({0: token})[0]

    def next(self, token: int | None = None) -> Sample:
        return self.next_batch({0: token})[0]

    def next_logits(self, token: int | None = None) -> list[float]:
        return self.next_batch_logits({0: token})[0]

    def piece(self, token: int) -> bytes:
        """The detokenizer. An id in no script is poison."""
        return self._pieces.get(int(token), self.poison.piece)


class Trial:
    """One run of a loop on one scenario. Everything is about row 0 unless told otherwise.

    A callback returns False once the client has hung up. Asking for one says that the loop
    streams this, so ask before the loop runs.
    """

    def __init__(self, bridge: _Bridge, message: _Json) -> None:
        self._bridge = bridge
        self._scripts = [_read_script(script) for script in message["scripts"]]
        self._returned = [Returned() for _ in self._scripts]
        self._over: str | None = None  # why the loop may send no more
        self._lock = threading.Lock()  # an engine may generate on one thread and stream on another
        self.rows = len(self._scripts)
        self.model = ScriptedModel(self._ask, message, self._scripts)

    def script(self, row: int = 0) -> Script:
        return self._scripts[row]

    def returned(self, row: int = 0) -> Returned:
        return self._returned[row]

    def text_callback(self, row: int = 0) -> Callable[[str | bytes], bool]:
        return self._callback(row, "text")

    def channel_callback(self, channel: Channel, row: int = 0) -> Callable[[str | bytes], bool]:
        return self._callback(row, channel)

    def tool_call_callback(self, row: int = 0) -> Callable[[int, str | bytes], bool]:
        message = {"type": "stream", "row": row, "name": "tool_call", "index": 0}
        self._ask(message)
        return lambda index, text: bool(
            self._ask(message | {"index": index, "value": text})["connected"]
        )

    def token_callback(self, row: int = 0) -> Callable[[int], bool]:
        return self._callback(row, "token")

    def logprob_callback(self, row: int = 0) -> Callable[[float], bool]:
        return self._callback(row, "logprob")

    def _callback(self, row: int, name: str) -> Callable[[object], bool]:
        message = {"type": "stream", "row": row, "name": name}
        self._ask(message)
        return lambda value: bool(self._ask(message | {"value": value})["connected"])

    def _ask(self, message: _Json) -> _Json:
        with self._lock:
            if self._over is None:
                reply = self._bridge.ask(message)
                if reply["type"] != "abort":
                    return reply
                self._over = reply["message"]
            raise _Abort(self._over)

    def _run(self, adapter: Callable[[Trial], object]) -> _Json:
        """Returns the message that ends the trial."""
        try:
            adapter(self)
            return {"type": "done", "returned": self._returned}
        except (Exception, _Abort) as error:
            return _threw(error)
        finally:
            with self._lock:
                self._over = "the loop used the model or a callback of a trial that is over"


def run(
    profile: Profile,
    adapter: Callable[[Trial], object],
    *,
    seed: int = 1,
    scenarios: int = 2000,
    shrink_budget: int | None = None,
) -> Report:
    """Runs `adapter` on the named scenarios and on `scenarios` generated ones, and reports."""
    first = {"type": "check", "version": _PROTOCOL_VERSION, "profile": profile}
    options = {"seed": seed, "scenarios": scenarios, "shrink_budget": shrink_budget}
    with contextlib.closing(_Bridge()) as bridge:
        message = bridge.ask(first | options)
        while message["type"] == "trial":
            message = bridge.ask(Trial(bridge, message)._run(adapter))
    return _read_report(message)


def check(
    profile: Profile,
    adapter: Callable[[Trial], object],
    *,
    seed: int = 1,
    scenarios: int = 2000,
    shrink_budget: int | None = None,
) -> Report:
    """As `run`, but raises AssertionError, with the whole report, unless the loop passes."""
    __tracebackhide__ = True  # pytest then points at the caller
    report = run(profile, adapter, seed=seed, scenarios=scenarios, shrink_budget=shrink_budget)
    if not report.passed:
        raise AssertionError(report.text)
    return report


# The check of a parser, which has no decode loop.


@dataclass
class ParserProfile:
    """What a parser is meant to read. With no family, it is only compared with itself."""

    family: str | None = None
    variants: Collection[str] = ()  # if none, all of the family's
    _: KW_ONLY
    without: Collection[TurnFeature] = ()
    also: Collection[TurnFeature] = ()  # of those on which sound parsers differ
    trims_blanks: bool = False
    waived: Collection[Fault] = ()
    samples: Collection[str] = ()  # with no family, turns in the parser's own format
    special_tokens: Collection[str] = ()  # those of the samples


@dataclass(slots=True)
class ParsedCall:
    name: str | None = ""
    arguments: str | None = ""  # the text of one JSON object


@dataclass(slots=True)
class ParsedMessage:
    """What a parser made of a turn. None is the same as no text."""

    reasoning: str | None = ""
    answer: str | None = ""
    calls: list[ParsedCall] = field(default_factory=list)

    def add(self, *, reasoning: str | None = None, answer: str | None = None) -> None:
        self.reasoning = (self.reasoning or "") + (reasoning or "")
        self.answer = (self.answer or "") + (answer or "")

    def add_to_call(self, index: int, name: str | None, arguments: str | None) -> None:
        """Appends to the call with this index, as a client of OpenAI's streams does."""
        if not 0 <= index <= 1000:
            raise IndexError(f"a call's index is {index}, and not from 0 to 1000")
        self.calls += [ParsedCall() for _ in range(len(self.calls), index + 1)]
        call = self.calls[index]
        call.name = (call.name or "") + (name or "")
        call.arguments = (call.arguments or "") + (arguments or "")


@dataclass(slots=True)
class ParserTrial:
    """One run of a parser on one turn. Set `streamed`, `whole` or both."""

    prompt: str
    starts_in_thinking: bool
    tools: list[dict[str, Any]]  # as in a request to OpenAI's chat API
    text: str
    pieces: list[str]
    is_cut: bool
    streamed: ParsedMessage | None = None
    whole: ParsedMessage | None = None


def run_parser(
    profile: ParserProfile,
    adapter: Callable[[ParserTrial], object],
    *,
    seed: int = 1,
    turns: int = 500,
    shrink_budget: int | None = None,
) -> Report:
    """Runs `adapter` on generated turns, each cut in several ways, and reports."""
    first = {"type": "check_parser", "version": _PROTOCOL_VERSION, "profile": profile}
    options = {"seed": seed, "turns": turns, "shrink_budget": shrink_budget}
    with contextlib.closing(_Bridge()) as bridge:
        message = bridge.ask(first | options)
        while message["type"] == "turn":
            trial = _read_turn(message)
            try:
                adapter(trial)
                parsed = {"streamed": _to_json(trial.streamed), "whole": _to_json(trial.whole)}
                reply: _Json = {"type": "done", **parsed}
            except Exception as error:
                reply = _threw(error)
            message = bridge.ask(reply)
    return _read_report(message)


def check_parser(
    profile: ParserProfile,
    adapter: Callable[[ParserTrial], object],
    *,
    seed: int = 1,
    turns: int = 500,
    shrink_budget: int | None = None,
) -> Report:
    """As `run_parser`, but raises AssertionError, with the report, unless the parser passes."""
    __tracebackhide__ = True
    report = run_parser(profile, adapter, seed=seed, turns=turns, shrink_budget=shrink_budget)
    if not report.passed:
        raise AssertionError(report.text)
    return report


def _read_turn(turn: _Json) -> ParserTrial:
    keys = "prompt", "starts_in_thinking", "tools", "text", "pieces", "is_cut"
    return ParserTrial(*(turn[key] for key in keys))


class _Bridge:
    """The bridge's process, which answers each line with one line."""

    def __init__(self) -> None:
        command = _bridge_command()
        try:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise BridgeError(f"cannot start the bridge: {error}") from None
        self._failure: str | None = None  # kept, as the engine may swallow the exception

    def ask(self, message: _Json) -> _Json:
        if self._failure is None:
            reply = self._exchange(json.dumps(_to_json(message)).encode() + b"\n")
            if reply["type"] != "error":
                return reply
            self._failure = reply["message"]
        raise BridgeError(self._failure)

    def _exchange(self, line: bytes) -> _Json:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):  # the bridge's last line says why
            self._process.stdin.write(line)
            self._process.stdin.flush()
        line = self._process.stdout.readline()
        with contextlib.suppress(ValueError):
            reply = json.loads(line)
            if isinstance(reply, dict) and "type" in reply:
                return reply
        if line:
            return {"type": "error", "message": f"the bridge sent no message but {line[:80]!r}"}
        status = self._process.wait()
        return {"type": "error", "message": f"the bridge ended with status {status}: see stderr"}

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError), self._process:
            self._process.kill()


def _bridge_command() -> list[str]:
    if program := os.environ.get("TOKENSTOP_BRIDGE"):
        return [program]
    folder = Path(__file__).resolve().parent
    if installed := shutil.which("bridge", path=folder / "bin"):  # by pip
        return [installed]
    if (folder / "remote_loop.hpp").exists():
        return ["bash", str(folder.parent / "run"), "bridge"]  # which builds it if need be
    raise BridgeError(
        f"{__file__} is not in a checkout of tokenstop, so it cannot build the bridge: "
        "install it with pip, import it from examples/bridge, "
        "or set TOKENSTOP_BRIDGE to the built program"
    )


def _threw(error: BaseException) -> _Json:
    origin = traceback.extract_tb(error.__traceback__)[-1]
    what = f"{type(error).__name__}: {error} ({Path(origin.filename).name}:{origin.lineno})"
    return {"type": "threw", "message": what.encode(errors="backslashreplace")}


def _to_json(value: object) -> object:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, str):
        return _to_json(value.encode(errors="surrogateescape"))
    if isinstance(value, bytes | bytearray):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return list(value)
    if isinstance(value, Mapping):
        return {key: _to_json(item) for key, item in value.items()}
    if isinstance(value, Vocabulary):
        return {
            "tokens": [_write_token(*token) for token in value.tokens.items()],
            "eos": [_write_token(*token) for token in (value.eos or {}).items()],
            "poison": value.poison and _write_token(*value.poison),
            "hidden": _to_json(value.hidden),
        }
    if is_dataclass(value):
        return {member.name: _to_json(getattr(value, member.name)) for member in fields(value)}
    if hasattr(value, "tolist"):  # NumPy's and PyTorch's numbers and arrays
        return _to_json(value.tolist())
    if isinstance(value, Iterable):
        return [_to_json(item) for item in value]
    raise TypeError(f"the bridge takes text, numbers and lists of them, not {value!r}")


def _write_token(token: int, piece: str | bytes) -> _Json:
    return {"id": _to_json(token), "piece": _to_json(piece)}


def _read_bytes(value: str | list[int]) -> bytes:
    return value.encode() if isinstance(value, str) else bytes(value)


def _read_text(value: str | list[int]) -> str:
    return _read_bytes(value).decode(errors="surrogateescape")


def _read_sample(sample: _Json) -> Sample:
    return Sample(sample["id"], _read_bytes(sample["piece"]), sample["logprob"])


def _read_section(section: _Json) -> Section:
    markers = [
        Marker(**marker | {"followed_by": tuple(marker.get("followed_by", ()))})
        for marker in section["markers"]
    ]
    quotes = tuple(Quote(**quote) for quote in section.get("quotes", ()))
    return Section(section["channel"], markers, quotes, section.get("otherwise"))


def _read_markup(markup: _Json) -> Markup:
    sections = {name: _read_section(section) for name, section in markup["sections"].items()}
    return Markup(markup["start"], sections)


def _read_script(script: _Json) -> Script:
    return Script(
        eos=script["eos"],
        stop_tokens=script["stop_tokens"],
        stop_strings=[_read_text(stop) for stop in script["stop_strings"]],
        max_tokens=script["max_tokens"],
        min_tokens=script["min_tokens"],
        include_eos=script["include_eos"],
        include_stop=script["include_stop"],
        repetition=script["repetition"] and Repetition(**script["repetition"]),
        markup=script["markup"] and _read_markup(script["markup"]),
        prompt=[_read_sample(sample) for sample in script["prompt"]],
        samples=[_read_sample(sample) for sample in script["samples"]],
        hidden=script.get("hidden", ()),
        max_reasoning_tokens=script.get("max_reasoning_tokens"),
        closing_tokens=script.get("closing_tokens", ()),
        generation_prompt=script.get("generation_prompt", ""),
        prefill=script.get("prefill", ""),
    )


def _read_failure(failure: _Json) -> Failure:
    return Failure(
        fault=failure["fault"],
        rule=failure["rule"],
        count=failure["count"],
        where=failure["where"],
        scripts=[_read_script(script) for script in failure["scripts"]],
        before=failure["before"] and [_read_script(script) for script in failure["before"]],
        replay=failure["replay"],
        account=failure["account"],
        trial=failure["turn"] and _read_turn(failure["turn"]),
    )


def _read_report(report: _Json) -> Report:
    return Report(
        passed=report["passed"],
        text=report["text"],
        failures={failure["fault"]: _read_failure(failure) for failure in report["failures"]},
        checked=report["checked"],
        skipped=report["skipped"],
        reached=Sizes(**report["reached"]),
        waived=report["waived"],
        hints=report["hints"],
        turned_off=report["turned_off"],
    )
