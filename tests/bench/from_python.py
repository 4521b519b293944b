"""Nanoseconds a token from Python, beside two libraries that do part of the same work."""

import inspect
import time

import tokenstop
import transformers
from tokenizers.decoders import DecodeStream

MODEL = "ibm-granite/granite-4.0-350m"
tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
model = tokenstop.load(MODEL)
request = model.request({"messages": [{"role": "user", "content": "Hi"}], "stream": True})
ids = tokenizer.encode(inspect.getsource(inspect), add_special_tokens=False)[:8192]


def to_bytes():
    push = request.reply("").push
    for token in ids:
        push(token)


def decode(take=None):
    step, backend = DecodeStream().step, tokenizer.backend_tokenizer
    for token in ids:
        text = step(backend, token)
        if take and text:
            take(text)


def parse():
    fields = {
        "thinking": {"open": "<think>", "close": "</think>"},
        "content": {"close": "<|end_of_text|>"},
    }
    template = {
        "defaults": {"role": "assistant"},
        "start_anchor": "<|end_of_role|>",
        "fields": fields,
    }
    decode(tokenizer.get_response_parser(template, prefix="").feed)


contenders = {
    "`Reply.push`, to OpenAI's bytes": to_bytes,
    "tokenizers' `DecodeStream`, to text": decode,
}
if hasattr(tokenizer, "get_response_parser"):
    contenders["that and transformers' response parser, to events"] = parse
best = dict.fromkeys(contenders, float("inf"))
for _ in range(21):
    for name, run in contenders.items():
        start = time.perf_counter_ns()
        run()
        best[name] = min(best[name], (time.perf_counter_ns() - start) / len(ids))
print("| from Python | nanoseconds a token | ratio |\n|---|--:|--:|")
for name, each in best.items():
    print(f"| {name} | {each:,.0f} | {each / next(iter(best.values())):.1f}× |")
