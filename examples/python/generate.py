"""Answers one request with transformers: generate.py MODEL API < body.json"""

import sys
from collections.abc import Callable
from typing import Any, cast

import tokenstop
import torch
import transformers
import xgrammar


def respond(
    name: str, api: tokenstop.Api, body: str, send: Callable[[bytes], object]
) -> tokenstop.Reply:
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
    network: Any = transformers.AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.float32, use_kernels=False
    )
    model = tokenstop.load(name)

    request = model.request(body, api)
    prompt = tokenizer.apply_chat_template(
        request.messages,
        tools=request.tools,
        tokenize=False,
        add_generation_prompt=request.prefill is None,
        continue_final_message=request.prefill is not None,
        **request.template_options,
    )
    inputs = tokenizer(prompt, add_special_tokens=False, return_tensors="pt")
    reply = request.reply(prompt, prompt_tokens=inputs.input_ids.shape[1])

    grammar = None
    if reply.constraint:
        size = network.config.vocab_size
        info = xgrammar.TokenizerInfo.from_huggingface(
            tokenizer, vocab_size=size, stop_token_ids=model.eos
        )
        grammar = xgrammar.GrammarMatcher(
            xgrammar.GrammarCompiler(info).compile_structural_tag(reply.constraint)
        )
        mask = xgrammar.allocate_token_bitmask(1, size)

    def steer(_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if reply.forced:
            scores[0] = -torch.inf
            scores[0, reply.forced[0]] = 0
            return scores
        scores[0, reply.masked] = -torch.inf
        if grammar:
            grammar.fill_next_token_bitmask(mask)
            xgrammar.apply_token_bitmask_inplace(scores, mask)
        return scores

    def push(ids: torch.Tensor, _scores: object, **_: object) -> bool:
        if grammar:
            grammar.accept_token(int(ids[0, -1]))
        send(reply.push(ids[0, -1]))
        return reply.finished

    network.generate(
        **inputs,
        logits_processor=[steer],
        stopping_criteria=[push],
        max_length=network.config.max_position_embeddings,
    )
    send(reply.finish("context_full"))  # nothing, if it has finished
    return reply


if __name__ == "__main__":
    respond(
        sys.argv[1], cast(tokenstop.Api, sys.argv[2]), sys.stdin.read(), sys.stdout.buffer.write
    )
