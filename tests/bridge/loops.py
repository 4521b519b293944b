"""Correct decode loops, which between them use every kind of message."""

import codecs

from tokenstop_harness import Marker, Markup, Profile, Section, Trial

TEXT_PROFILE = Profile(
    {"several_eos", "stop_strings", "zero_budget", "speculation", "empty_pieces", "utf8"}
)
BATCH_PROFILE = Profile(
    {"eos", "max_tokens", "min_tokens", "rules_per_row", "cancellation"},
    eos="per_script",
    layout="compact",
)
PLANS = Markup(
    "plan",
    {
        "plan": Section("reasoning", [Marker("</plan>", "reply")]),
        "reply": Section("answer", [Marker("<run>", "command")]),
        "command": Section("tool_call", [Marker("</run>", "reply")]),
    },
)


def first_stop(text: bytes, stops: list[bytes]) -> int | None:
    """Where the stop that ends first starts; of those that end together, the longest."""
    matches = [(at + len(stop), at) for stop in stops if (at := text.find(stop)) >= 0]
    return min(matches)[1] if matches else None


def safe_length(text: bytes, stops: list[bytes]) -> int:
    """How much of the text can no longer be part of a stop."""
    earliest = max(0, len(text) - max(map(len, stops), default=0))
    starts = range(earliest, len(text))
    return next((at for at in starts if any(s.startswith(text[at:]) for s in stops)), len(text))


def text_loop(trial: Trial, *, flushes: bool = True) -> None:
    script, returned, send = trial.script(), trial.returned(), trial.text_callback()
    stops = [stop.encode(errors="surrogateescape") for stop in script.stop_strings]
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    text, sent, sampled, last = b"", 0, 0, None
    returned.reason = "length" if script.max_tokens == 0 else None
    while not returned.reason:
        for sample in trial.model.next_step(last):
            sampled, last = sampled + 1, sample.id
            if sample.id in script.eos:
                returned.reason = "eos"
                break
            text += sample.piece
            if (cut := first_stop(text, stops)) is not None:
                text, returned.reason = text[:cut], "stop_string"
                break
            if sampled == script.max_tokens:
                returned.reason = "length"
                break
        safe = len(text) if returned.reason == "stop_string" else safe_length(text, stops)
        send(decoder.decode(text[sent:safe]))
        sent = safe
    if flushes or returned.reason != "length":
        send(decoder.decode(text[sent:]))
    decoder.reset()
    returned.text, returned.sampled = decoder.decode(text), sampled  # less an unfinished character


class Row:
    def __init__(self, trial: Trial, index: int) -> None:
        self.script = trial.script(index)
        self.returned = trial.returned(index)
        self.send_token = trial.token_callback(index)
        self.send_logprob = trial.logprob_callback(index)
        self.returned.tokens, self.returned.logprobs = [], []
        self.last: int | None = None

    def take(self, token: int, logprob: float) -> None:
        script, returned = self.script, self.returned
        self.last = token
        is_eos = token in script.eos and len(returned.tokens) >= script.min_tokens
        connected = True
        if not is_eos or script.include_eos:
            returned.tokens.append(token)
            returned.logprobs.append(logprob)
            connected = self.send_token(token) and self.send_logprob(logprob)
        returned.emitted = len(returned.tokens)
        if is_eos:
            returned.reason, returned.finish_reason = "eos", "stop"
        elif len(returned.tokens) == script.max_tokens:
            returned.reason, returned.finish_reason = "length", "length"
        elif not connected:
            returned.reason = "cancelled"


def batch_loop(trial: Trial) -> None:
    live = {index: Row(trial, index) for index in range(trial.rows)}
    while live:
        batch = trial.model.next_batch_logits({index: row.last for index, row in live.items()})
        for row, logits in zip(live.values(), batch, strict=True):
            row.take(logits.index(max(logits)), max(logits))
        live = {index: row for index, row in live.items() if not row.returned.reason}


def split_loop(trial: Trial) -> None:
    """For a markup like PLANS, with one marker in each section. It sends a section once it ends."""
    script, returned = trial.script(), trial.returned()
    parts = {"answer": [], "reasoning": [], "tool_call": []}
    send = {channel: trial.channel_callback(channel) for channel in parts}
    text = ""
    while (sample := trial.model.next()).id not in script.eos:
        text += sample.text
    section = script.markup.sections[script.markup.start]
    while text:
        (marker,) = section.markers
        part, _, text = text.partition(marker.text)
        if part := part.lstrip("\r\n"):
            parts[section.channel].append(part)
            send[section.channel](part)
        section = script.markup.sections[marker.to]
    returned.answer, returned.reasoning = "".join(parts["answer"]), "".join(parts["reasoning"])
    returned.tool_calls = parts["tool_call"]


def turn_loop(trial: Trial, *, bug: str = "") -> None:
    """For a markup like PLANS, whose markers are tokens. It streams each token as it comes."""
    script, returned = trial.script(), trial.returned()
    send = {channel: trial.channel_callback(channel) for channel in ("answer", "reasoning")}
    send_call = trial.tool_call_callback()
    section, calls, in_call, forced = script.markup.sections[script.markup.start], 0, False, 0
    returned.reasoning_tokens, returned.answer_logprobs = 0, []
    prefill = "" if bug == "prefill" else script.prefill
    while section.markers[0].text in prefill:
        prefill = prefill.partition(section.markers[0].text)[2]
        section = script.markup.sections[section.markers[0].to]
    while True:
        sample = trial.model.next()
        token, budget = sample.id, script.max_reasoning_tokens
        if section.channel == "reasoning":
            if budget is not None and returned.reasoning_tokens >= budget and bug != "budget":
                token, forced = script.closing_tokens[forced], forced + 1
            returned.reasoning_tokens += 1
        if token in script.eos:
            return
        piece = trial.model.piece(token).decode()
        if piece == section.markers[0].text:
            section, in_call = script.markup.sections[section.markers[0].to], False
        elif section.channel == "tool_call":
            calls, in_call = calls + (not in_call), True
            send_call({"index": 0, "negative index": calls - 2}.get(bug, calls - 1), piece)
        elif token not in script.hidden or bug == "hidden":
            send[section.channel](piece)
            if section.channel == "answer" or bug == "logprobs":
                returned.answer_logprobs.append(sample.logprob)
