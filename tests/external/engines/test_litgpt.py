import torch
from litgpt.generate.base import generate_fn
from tokenstop_harness import Profile, Trial, check, run


class Model(torch.nn.Module):
    max_seq_length = 4096

    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self.scripted = trial.model

    def forward(self, tokens: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
        return torch.tensor([[self.scripted.next_logits(int(tokens[0, -1]))]])


def adapter(trial: Trial) -> None:
    script, send = trial.script(), trial.token_callback()
    prompt = torch.tensor([0] + [sample.id for sample in script.prompt])
    for token in generate_fn(
        Model(trial),
        prompt,
        len(prompt) + (script.max_tokens or 1000),
        temperature=0,
        stop_tokens=(*([eos] for eos in script.eos), *script.stop_tokens),
        include_prompt=False,
        include_eos=False,
    ):
        send(token.item())


def test_stop_sequences_are_missed_and_held_tokens_dropped() -> None:
    report = run(Profile({"eos", "stop_tokens", "max_tokens"}), adapter)
    print(report)
    assert set(report.failures) == {
        "missed_stop_tokens",
        "stop_leaked",
        "released_early",
        "lost_at_eos",
        "lost_before_stop",
    }

    (missed,) = report.failures["missed_stop_tokens"].scripts
    ((first, second),) = missed.stop_tokens
    assert [sample.id for sample in missed.samples] == [first, first, second]

    (lost,) = report.failures["lost_at_eos"].scripts
    assert [sample.id for sample in lost.samples] == [lost.stop_tokens[0][0], lost.eos[0]]


def test_eos_and_the_cap_alone_pass() -> None:
    check(Profile({"several_eos", "max_tokens"}), adapter)
