"""Writes small GGUF files: a model that follows scripts, and kinds that cannot chat."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import gguf
import numpy as np

END_OF_TURN = "<|im_end|>"
CONTROL = [END_OF_TURN, "<|im_start|>"]
WIDTH = 384  # at least the size of the vocabulary, so that each token has a dimension to itself
INNER = 32

# As Qwen's, with the whole of each tool and call, so that a test can count their bytes.
# A last message that begins with @ is said again, as the cue of a script.
TEMPLATE = (
    "{% if tools %}{{ tools | tojson }}{% endif %}"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}"
    "{% for call in message.tool_calls %}<tool_call>{{ call.function | tojson }}</tool_call>"
    "{% endfor %}<|im_end|>{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    "{{ messages[-1].content if messages[-1].content.startswith('@') }}"
)

Shapes = Mapping[str, tuple[int, ...]]


def spell(piece: str | bytes) -> str:
    """A piece in the alphabet of byte-level BPE."""
    letters = gguf.vocab.bytes_to_unicode()
    return "".join(letters[byte] for byte in (piece.encode() if isinstance(piece, str) else piece))


def begin(path: Path, arch: str, kinds: Mapping[str, gguf.TokenType]) -> gguf.GGUFWriter:
    """One layer, and a vocabulary of the given tokens."""
    writer = gguf.GGUFWriter(path, arch)
    writer.add_block_count(1)
    writer.add_context_length(2048)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(INNER)
    writer.add_head_count(1)
    writer.add_layer_norm_eps(1e-9)
    writer.add_layer_norm_rms_eps(1e-9)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(list(kinds))
    writer.add_token_types(list(kinds.values()))
    writer.add_token_merges(["ÿ ÿ"])  # there must be one, and no UTF-8 text has these bytes
    writer.add_eos_token_id(list(kinds).index(END_OF_TURN))
    return writer


def finish(writer: gguf.GGUFWriter, zeros: Shapes) -> None:
    for name, shape in zeros.items():
        writer.add_tensor(name, np.zeros(shape, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def basic_tokens() -> dict[str, gguf.TokenType]:
    kinds = {spell(bytes([byte])): gguf.TokenType.NORMAL for byte in range(256)}
    return kinds | dict.fromkeys(CONTROL, gguf.TokenType.CONTROL)


def attention(prefix: str, output: str) -> dict[str, tuple[int, ...]]:
    return {f"{prefix}_{name}.weight": (WIDTH, WIDTH) for name in ("q", "k", "v", output)}


def feed_forward(block: str) -> dict[str, tuple[int, ...]]:
    return {f"{block}.ffn_up.weight": (INNER, WIDTH), f"{block}.ffn_down.weight": (WIDTH, INNER)}


def norms(*names: str, kind: str = "weight") -> dict[str, tuple[int, ...]]:
    return {f"{name}.{kind}": (WIDTH,) for name in names}


def write_scripted(
    path: Path,
    scripts: Mapping[str, Sequence[str | bytes]],
    pooled: bool = False,
    template: str = TEMPLATE,
    tool_template: str = "",
    added: Sequence[str] = (),
) -> None:
    """A Llama whose layer does nothing, so that each token alone decides the next.

    After a script's key come its pieces, and then the end of the turn. So a piece may have only one
    successor, in all the scripts.
    """
    kinds = basic_tokens() | dict.fromkeys([*scripts, *added], gguf.TokenType.USER_DEFINED)
    successors: dict[str, str] = {}
    for cue, pieces in scripts.items():
        for token, successor in pairwise([cue, *map(spell, pieces), END_OF_TURN]):
            kinds.setdefault(token, gguf.TokenType.NORMAL)
            if successors.setdefault(token, successor) != successor:
                raise ValueError(f"{token} has two successors")

    ids = {token: index for index, token in enumerate(kinds)}
    output = np.zeros((len(ids), WIDTH), np.float32)
    for token, index in ids.items():
        output[ids[successors.get(token, END_OF_TURN)], index] = 2

    writer = begin(path, "llama", kinds)
    writer.add_bos_token_id(ids[CONTROL[1]])
    writer.add_add_bos_token(True)
    if template:
        writer.add_chat_template(template)
    if tool_template:
        writer.add_string("tokenizer.chat_template.tool_use", tool_template)
    if pooled:
        writer.add_pooling_type(gguf.PoolingType.LAST)
    writer.add_tensor("token_embd.weight", np.eye(len(ids), WIDTH, dtype=np.float32))
    writer.add_tensor("output_norm.weight", np.ones(WIDTH, np.float32))
    writer.add_tensor("output.weight", output)
    layer = attention("blk.0.attn", "output") | feed_forward("blk.0")
    layer |= norms("blk.0.attn_norm", "blk.0.ffn_norm") | {"blk.0.ffn_gate.weight": (INNER, WIDTH)}
    finish(writer, layer)


def write_bert(path: Path) -> None:
    kinds = basic_tokens()
    writer = begin(path, "bert", kinds)
    writer.add_causal_attention(False)
    writer.add_token_type_count(2)
    normed = ("token_embd_norm", "blk.0.attn_output_norm", "blk.0.layer_output_norm")
    shapes = attention("blk.0.attn", "output") | feed_forward("blk.0")
    shapes |= norms(*normed) | norms(*normed, kind="bias")
    for name, rows in {"token_embd": len(kinds), "token_types": 2, "position_embd": 2048}.items():
        shapes[f"{name}.weight"] = (rows, WIDTH)
    finish(writer, shapes)


def write_t5(path: Path) -> None:
    kinds = basic_tokens()
    writer = begin(path, "t5", kinds)
    writer.add_relative_attn_buckets_count(32)
    shapes = attention("dec.blk.0.cross_attn", "o") | norms("dec.blk.0.cross_attn_norm")
    shapes["token_embd.weight"] = (len(kinds), WIDTH)
    for half in ("enc", "dec"):
        block = f"{half}.blk.0"
        shapes |= attention(f"{block}.attn", "o") | feed_forward(block)
        shapes |= norms(f"{half}.output_norm", f"{block}.attn_norm", f"{block}.ffn_norm")
        shapes[f"{block}.attn_rel_b.weight"] = (32, 1)
    finish(writer, shapes)
