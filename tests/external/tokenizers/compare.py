"""Compares tokenstop's pieces with what the tokenizers package decodes.

usage: compare.py PRINT_PIECES FOLDER...
"""

import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer, decoders, models

RANDOM_TEXTS = 20_000


class Pieces(NamedTuple):
    first: bytes
    middle: bytes


def read_pieces(program: str, folder: Path) -> list[Pieces]:
    output = subprocess.run([program, folder], check=True, stdout=subprocess.PIPE, text=True).stdout
    return [Pieces(*map(bytes.fromhex, line.split(","))) for line in output.splitlines()]


def texts_of(ids: list[int]) -> Iterator[list[int]]:
    """Each id at the start of a text and after another, then random runs of them."""
    for token in ids:
        yield [token]
        yield [ids[-1], token]
    chance = random.Random(1)
    for _ in range(RANDOM_TEXTS):
        yield chance.choices(ids, k=chance.randint(2, 24))


def compare(program: str, folder: Path) -> bool:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    pieces = read_pieces(program, folder)
    differences = []
    if len(pieces) != tokenizer.get_vocab_size():
        differences.append(f"{len(pieces)} pieces for {tokenizer.get_vocab_size()} tokens")

    added = tokenizer.get_added_tokens_decoder()
    for token, given in added.items():
        if pieces[token] != (given.content.encode(),) * 2:
            differences.append(f"the added token {given.content!r} is {pieces[token]}")

    has_byte_fallback = getattr(tokenizer.model, "byte_fallback", False)
    compared = 0
    for ids in texts_of([token for token in range(len(pieces)) if token not in added]):
        joined = pieces[ids[0]].first + b"".join(pieces[token].middle for token in ids[1:])
        ours, theirs = joined.decode(errors="replace"), tokenizer.decode(ids)
        # Byte fallback replaces a whole run of bytes if any is bad, and a Stream only the bad ones.
        if has_byte_fallback and "\ufffd" in ours and "\ufffd" in theirs:
            continue
        compared += 1
        if ours != theirs:
            differences.append(f"{ids}: {ours!r}, but tokenizers gives {theirs!r}")

    print(f"{folder.name}: {len(pieces)} ids, {compared} texts, {len(differences)} differences")
    for difference in differences[:5]:
        print(" ", difference)
    return not differences


def write_other_decoders(parent: Path) -> Iterator[Path]:
    """Small tokenizers with the decoders that none of the real ones has."""
    words = ["▁", "▁▁", "▁a", "b▁c", "é", "<0xC3>", "<0xA9>", "<0x20>", "<0x0A>", "<0xZZ>", "##d"]
    words += [".", "n't", "##", "e"]
    spaces = decoders.Replace("▁", " ")
    fused = [spaces, decoders.ByteFallback(), decoders.Fuse()]
    kinds = {
        "llama2-style": decoders.Sequence([*fused, decoders.Strip(" ", 1, 0)]),
        "gemma-style": decoders.Sequence(fused),
        "strip-each-token": decoders.Sequence([spaces, decoders.Strip(" ", 1, 0)]),
        "metaspace-never": decoders.Metaspace(prepend_scheme="never"),
        "metaspace-first": decoders.Metaspace(prepend_scheme="first"),
        "wordpiece-no-cleanup": decoders.WordPiece(cleanup=False),
        "no-decoder": None,
    }
    vocabulary = {word: token for token, word in enumerate(words)}
    for name, decoder in kinds.items():
        tokenizer = Tokenizer(models.BPE(vocabulary, [], byte_fallback=True))
        if decoder:
            tokenizer.decoder = decoder
        (parent / name).mkdir()
        tokenizer.save(str(parent / name / "tokenizer.json"))
        yield parent / name


def main(program: str, *folders: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        every_folder = [*map(Path, folders), *write_other_decoders(Path(scratch))]
        agreed = [compare(program, folder) for folder in every_folder]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
