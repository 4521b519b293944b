from types import SimpleNamespace

import torch
from mistral_inference.generate import generate
from tokenstop_harness import Profile, Trial, check, run


class Model(torch.nn.Module):
    device, dtype, n_local_layers = torch.device("cpu"), torch.float32, 1

    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self.scripted = trial.model
        self.args = SimpleNamespace(
            vocab_size=trial.model.vocabulary_size,
            max_batch_size=trial.rows,
            n_kv_heads=1,
            head_dim=1,
            sliding_window=None,
        )

    def forward(self, tokens: torch.Tensor, **_: object) -> torch.Tensor:
        return torch.tensor(self.scripted.next_batch_logits(dict.fromkeys(range(len(tokens)))))


def adapter(trial: Trial) -> None:
    script = trial.script()
    tokens, logprobs = generate(
        [[0]] * trial.rows,
        Model(trial),
        max_tokens=script.max_tokens or 1000,
        temperature=0,
        eos_id=script.eos[0],
    )
    for row in range(trial.rows):
        trial.returned(row).tokens = tokens[row] if tokens else []  # [] if no step was kept
        trial.returned(row).logprobs = logprobs[row]


def test_a_row_gains_junk_after_its_eos() -> None:
    report = run(Profile({"eos", "max_tokens", "batch"}), adapter)
    print(report)
    assert set(report.failures) == {"junk_after_end", "depends_on_neighbours", "extra_model_call"}

    junk = report.failures["junk_after_end"]
    assert "returned tokens" in junk.where
    assert sorted(len(script.samples) for script in junk.scripts) == [1, 2]
    assert report.failures["extra_model_call"].scripts[0].max_tokens == 1


def test_one_row_without_a_cap_passes() -> None:
    check(Profile({"eos"}), adapter)
