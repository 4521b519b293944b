"""Runs clang-tidy on each translation unit of a build, and on the sources outside the build."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def command_for(program: str, source: Path, compile_command: str) -> list[str]:
    words = shlex.split(compile_command)
    # Catch2 2 uses __COUNTER__, of which a recent clang complains.
    flags = [*words[1 : words.index("-o")], "-Wno-unknown-warning-option", "-Wno-c2y-extensions"]
    options = ["--quiet"]
    if "Unity" in source.parts:  # it lies in the build folder, and stands for what it includes
        options.append("--checks=-bugprone-suspicious-include")
    return [program, *options, str(source), "--", *flags]


def is_linted(source: Path) -> bool:
    """Leaves out the program made from the manual, and fetched libraries."""
    return not source.is_relative_to(ROOT / ".build") or "Unity" in source.parts


def passes(command: list[str]) -> bool:
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout, run.stderr, sep="", flush=True)
    return run.returncode == 0


def main(program: str, database: Path, nanobind: str) -> int:
    units = {
        Path(entry["file"]).resolve(): entry["command"]
        for entry in json.loads(database.read_text())
    }
    # These have projects of their own. windows.h and CUDA are left to their compilers.
    like_a_test = next(command for source, command in units.items() if "regex.dir" in source.parts)
    for source in [
        *ROOT.glob("tests/build/package/**/*.cpp"),
        *ROOT.glob("tests/build/portability/*.cpp"),
    ]:
        if "windows" not in source.name:
            units[source] = like_a_test
    headers = shlex.join(["-isystem", nanobind, "-isystem", sysconfig.get_path("include"), "-o"])
    units[ROOT / "examples/python/module.cpp"] = like_a_test.replace(" -o ", f" {headers} ")

    commands = [
        command_for(program, source, line) for source, line in units.items() if is_linted(source)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(passes, commands))
    print(f"clang-tidy: {sum(outcomes)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), sys.argv[3]))
