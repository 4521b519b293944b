"""Branch coverage from llvm-cov's JSON exports.

Each way out of a condition in the source counts once, and is covered if any instantiation in any
program took it. llvm-cov's own total takes the best single instantiation, and cannot join programs.
An `if constexpr` has no counter, and so counts as not covered.
"""

import json
import sys
from pathlib import Path

TARGET = 0.95


def main(exports: list[Path]) -> int:
    taken: dict[tuple[str, tuple[int, ...], str], bool] = {}
    for export in exports:
        for file in json.loads(export.read_text())["data"][0]["files"]:
            name = file["filename"].rpartition("/include/")[2]
            for branch in file["branches"]:
                for way, count in zip(("true", "false"), branch[4:6], strict=True):
                    place = (name, tuple(branch[:4]), way)
                    taken[place] = taken.get(place, False) or count > 0

    for (name, (line, column, *_), way), was_taken in sorted(taken.items()):
        if not was_taken:
            print(f"{name}:{line}:{column}: never {way}")
    share = sum(taken.values()) / len(taken)
    print(f"{sum(taken.values())} of {len(taken)} branches taken: {share:.1%}")
    return 0 if share >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main([Path(argument) for argument in sys.argv[1:]]))
