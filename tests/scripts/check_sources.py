"""Runs clang-tidy on each source file of a build, and both compilers on each example."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def commands_for(entry: dict[str, str]) -> list[list[str]]:
    source = Path(entry["file"]).resolve()
    words = shlex.split(entry["command"])
    flags = words[1 : words.index("-o")]
    commands = []
    if source.is_relative_to(ROOT / "examples"):
        commands += [[name, *flags, "-fsyntax-only", str(source)] for name in ("g++", "clang++")]
    if source.is_relative_to(ROOT / "examples") or source.is_relative_to(ROOT / "tests"):
        commands.append(["clang-tidy-14", "--quiet", str(source), "--", *flags])
    return commands


def passes(command: list[str]) -> bool:
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout, run.stderr, sep="", flush=True)
    return run.returncode == 0


def main(database: Path) -> int:
    entries = json.loads(database.read_text())
    # These have projects of their own. windows.h and CUDA are left to their compilers.
    unit = next(entry for entry in entries if "/unit/" in entry["file"])
    for source in [*ROOT.glob("tests/package/**/*.cpp"), *ROOT.glob("tests/portability/*.cpp")]:
        if "windows" not in source.name:
            entries.append({"file": str(source), "command": unit["command"]})

    commands = [command for entry in entries for command in commands_for(entry)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(passes, commands))
    print(f"lint: {sum(outcomes)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
