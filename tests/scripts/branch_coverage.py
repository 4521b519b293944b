"""Branch coverage from lcov files: a branch is covered if any program took it."""

import sys
from collections import Counter
from pathlib import Path

TARGET = 0.95


def main(info: Path) -> int:
    taken: dict[tuple[str, int, int, int], bool] = {}
    file = ""
    for line in info.read_text().splitlines():
        key, _, value = line.partition(":")
        if key == "SF":
            file = value.rpartition("/include/")[2]
        elif key == "BRDA":
            number, block, branch, count = value.split(",")
            place = (file, int(number), int(block), int(branch))
            taken[place] = taken.get(place, False) or count not in ("-", "0")

    missed = Counter(place[:2] for place, was_taken in taken.items() if not was_taken)
    for (file, line_number), count_missed in sorted(missed.items()):
        print(f"{file}:{line_number}: {count_missed} not taken")
    share = sum(taken.values()) / len(taken)
    print(f"{sum(taken.values())} of {len(taken)} branches taken: {share:.1%}")
    return 0 if share >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
