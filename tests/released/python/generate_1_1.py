"""A decode loop and its test. Run it with `pytest examples/bridge`."""

from collections.abc import Callable, Iterator

from tokenstop_harness import Profile, Sample, Trial, check


def generate(model: Callable[[], Sample], eos: int, stops: list[str], cap: int) -> Iterator[str]:
    held = ""
    for _ in range(cap):
        sample = model()
        if sample.id == eos:
            break
        held += sample.text
        if starts := [held.index(stop) for stop in stops if stop in held]:
            held = held[: min(starts)]
            break
        safe = 0
        while safe < len(held) and not any(stop.startswith(held[safe:]) for stop in stops):
            safe += 1
        yield held[:safe]
        held = held[safe:]
    yield held


def adapter(trial: Trial) -> None:
    script, send = trial.script(), trial.text_callback()
    cap = script.max_tokens or 1000
    for text in generate(trial.model.next, script.eos[0], script.stop_strings, cap):
        send(text)


def test_generate() -> None:
    check(Profile({"eos", "stop_strings", "max_tokens"}, tie_break="first_start"), adapter)
