import torch
from tokenizers import Tokenizer, decoders, models
from tokenstop_harness import Feature, Profile, Sizes, Trial, Vocabulary, check, run
from transformers import GenerationMixin, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerFast
from transformers.modeling_outputs import CausalLMOutputWithPast

# generate() needs a tokenizer that can spell "abcdef".
PIECES = dict(enumerate(["<pad>", "</s>", "<s>", *"abcdef", "ab", "ca", "bca", "<junk>"]))
PAD, EOS, BOS, POISON = 0, 1, 2, len(PIECES) - 1
VOCABULARY = Vocabulary(
    {token: PIECES[token] for token in range(BOS + 1, POISON)},
    eos={EOS: PIECES[EOS]},
    poison=(POISON, PIECES[POISON]),
)

backend = Tokenizer(models.BPE({piece: token for token, piece in PIECES.items()}, merges=[]))
backend.decoder = decoders.ByteLevel()
TOKENIZER = PreTrainedTokenizerFast(tokenizer_object=backend)


class Model(PreTrainedModel, GenerationMixin):
    def __init__(self, trial: Trial) -> None:
        super().__init__(PreTrainedConfig())
        self.scripted = trial.model
        self.weight = torch.nn.Parameter(torch.zeros(1))  # generate() asks where the weights are

    def forward(self, input_ids: torch.Tensor, **_: object) -> CausalLMOutputWithPast:
        logits = self.scripted.next_batch_logits(dict.fromkeys(range(len(input_ids))))
        return CausalLMOutputWithPast(logits=torch.tensor(logits)[:, None])


def adapter(trial: Trial) -> None:
    script = trial.script()
    prompts = [[sample.id for sample in trial.script(row).prompt] for row in range(trial.rows)]
    width = 1 + max(map(len, prompts))
    rows = Model(trial).generate(
        torch.tensor([[BOS] * (width - len(prompt)) + prompt for prompt in prompts]),
        max_new_tokens=script.max_tokens or 1000,
        stop_strings=script.stop_strings or None,
        eos_token_id=script.eos or None,
        pad_token_id=PAD,
        tokenizer=TOKENIZER,
        use_cache=False,
    )
    for row, tokens in enumerate(rows[:, width:].tolist()):
        trial.returned(row).tokens = [token for token in tokens if token != PAD]


def profile(*features: Feature, prompt_tokens: int = 0) -> Profile:
    return Profile(
        {"stop_strings", "max_tokens", *features},
        eos="kept",
        stop="kept",
        cut="whole_tokens",
        vocabulary=VOCABULARY,
        max_sizes=Sizes(prompt_tokens=prompt_tokens),
    )


def test_without_an_eos_id_a_stopped_row_gains_junk() -> None:
    report = run(profile("batch"), adapter)
    print(report)
    assert set(report.failures) == {"junk_after_end"}
    scripts = report.failures["junk_after_end"].scripts
    assert sorted(len(script.samples) for script in scripts) == [1, 2]
    assert all(script.stop_strings and not script.eos for script in scripts)


def test_the_end_of_the_prompt_is_taken_for_the_start_of_a_stop() -> None:
    report = run(profile("eos", prompt_tokens=4), adapter)
    print(report)
    assert set(report.failures) == {"ended_early"}
    (script,) = report.failures["ended_early"].scripts
    assert script.stop_strings[0] in script.prompt[-1].text + script.samples[0].text


def test_with_an_eos_id_a_batch_passes() -> None:
    check(profile("batch", "eos"), adapter)
