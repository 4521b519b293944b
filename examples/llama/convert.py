"""Writes a checkpoint of SmolLM2, SmolLM3 or a dense Granite 4.0 as a GGUF file."""

import argparse
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]

# By model_type: llama.cpp's architecture, and its name for the way that text is split into words.
KINDS = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "llama-bpe"),
    "granitemoehybrid": (gguf.MODEL_ARCH.GRANITE, "dbrx"),
}
# No float16: conda-forge's build runs it at under half the speed of float32.
TYPES = {"f32": gguf.GGMLQuantizationType.F32, "q8_0": gguf.GGMLQuantizationType.Q8_0}


def read_shard(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Reads safetensors here, since that package cannot give bfloat16 to numpy."""
    with path.open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(header_size))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, but must be BF16")
        start, end = entry["data_offsets"]
        halves = np.fromfile(path, "<u2", (end - start) // 2, offset=8 + header_size + start)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def read_tensors(folder: Path) -> Iterator[tuple[str, Tensor]]:
    """By the names of a Llama's tensors."""
    index = folder / "model.safetensors.index.json"
    shards = {"model.safetensors"}
    if index.exists():
        shards = set(json.loads(index.read_bytes())["weight_map"].values())
    for shard in sorted(shards):
        for name, weights in read_shard(folder / shard):
            if "shared_mlp.input_linear" in name:  # Granite keeps two matrices in one
                for part, half in zip(("gate", "up"), np.split(weights, 2), strict=True):
                    yield name.replace("shared_mlp.input_linear", f"mlp.{part}_proj"), half
            else:
                yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def pair_rotary_halves(weights: Tensor, heads: int) -> Tensor:
    """The checkpoint rotates dimension i of a head with i + half; llama.cpp, with its neighbour."""
    size = weights.shape[0] // heads
    within_head = np.arange(size) // 2 + np.arange(size) % 2 * (size // 2)
    order = (np.arange(heads)[:, None] * size + within_head).ravel()
    paired: Tensor = weights[order]
    return paired


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path, splitting: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = {id: (text, gguf.TokenType.NORMAL) for text, id in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list([tokens[id][0] for id in range(len(tokens))])
    writer.add_token_types([tokens[id][1] for id in range(len(tokens))])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)  # and the chat template
    writer.add_add_bos_token(False)


def add_config(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if config["model_type"] == "granitemoehybrid":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def convert(folder: Path, output: Path, matrices: gguf.GGMLQuantizationType) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    if config["model_type"] not in KINDS:
        raise ValueError(f"model_type is {config['model_type']}, but must be one of {list(KINDS)}")
    architecture, splitting = KINDS[config["model_type"]]
    writer = gguf.GGUFWriter(output, gguf.MODEL_ARCH_NAMES[architecture])
    add_config(writer, config)
    add_tokenizer(writer, folder, splitting)

    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, weights in read_tensors(folder):
        kind = name.split(".")[-2]
        if kind in heads:
            weights = pair_rotary_halves(weights, heads[kind])
        new_name = names.get_name(name, try_suffixes=[".weight"])
        if new_name is None:
            raise ValueError(f"{name} is not a tensor of a dense model with attention alone")
        stored = matrices if weights.ndim == 2 else TYPES["f32"]
        writer.add_tensor(new_name, gguf.quantize(weights, stored), raw_dtype=stored)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--type", choices=TYPES, default="f32", help="f32 loses no precision")
    arguments = parser.parse_args()
    convert(arguments.folder, arguments.output, TYPES[arguments.type])
