"""Prints one run of the benchmark as ratios, beside their targets."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

Times = dict[str, float]

STOP_COUNTS = (1, 4, 16, 256, 4096)
CONTENDERS = {
    "tokenstop": "tokenstop",
    "hyperscan": "Hyperscan",
    "search_per_stop": "method: a search per stop",
    "cursor_per_stop": "method: a KMP cursor per stop",
}
STANDARD_HEADERS = ("string", "vector", "memory", "optional", "algorithm", "stdexcept")


def fastest(results: Path) -> Times:
    """Nanoseconds a unit. Other work on the machine only ever adds time, so the least is taken."""
    times: Times = {}
    for run in json.loads(results.read_text())["benchmarks"]:
        if run["run_type"] == "iteration":
            each = run["real_time"] / run["units"]
            times[run["name"]] = min(each, times.get(run["name"], each))
    return times


def compile_times() -> Times:
    include = Path(__file__).resolve().parents[2] / "include"
    command = [os.environ.get("CXX", "c++"), "-std=c++17", "-O2", f"-I{include}"]
    command += ["-c", "-x", "c++", "-", "-o", os.devnull]
    sources = {
        "compile/tokenstop": "#include <tokenstop/tokenstop.hpp>\n",
        "compile/standard": "".join(f"#include <{name}>\n" for name in STANDARD_HEADERS),
    }
    times = dict.fromkeys(sources, float("inf"))
    for _ in range(15):
        for name, source in sources.items():
            start = time.perf_counter()
            subprocess.run(command, input=source, text=True, check=True)
            times[name] = min(times[name], time.perf_counter() - start)
    return times


def print_times(times: Times) -> None:
    print(f"Nanoseconds a token. The floor is {times['floor']:.1f}.\n")
    print("| stops |", " | ".join(CONTENDERS.values()), "|")
    print("|--:" * (len(CONTENDERS) + 1) + "|")
    for count in STOP_COUNTS:
        cells = (f"{times[f'{name}/{count}']:,.1f}" for name in CONTENDERS)
        print(f"| {count:,} |", " | ".join(cells), "|")


def print_ratios(times: Times) -> None:
    def row(what: str, top: str, bottom: str, bound: str, target: float) -> None:
        ratio = times[top] / times[bottom]
        met = ratio <= target if bound == "at most" else ratio >= target
        print(f"| {what} | {ratio:.2f}× | {bound} {target:g}× | {'met' if met else '**missed**'} |")

    print("\n| ratio | measured | target | |\n|---|--:|---|---|")
    for n, target in zip(STOP_COUNTS, (1.3, 1.3, 2, 2, 2.5), strict=True):
        row(f"`push` to the floor, stops: {n:,}", f"tokenstop/{n}", "floor", "at most", target)
    for n, target in zip(STOP_COUNTS, (2.5, 2.5, 2, 2, 2), strict=True):
        what = f"Hyperscan to `push`, stops: {n:,}"
        row(what, f"hyperscan/{n}", f"tokenstop/{n}", "at least", target)
    row("worst case to 4 stops", "worst_case", "tokenstop/4", "at most", 3)
    row("Chinese to 4 stops", "chinese", "tokenstop/4", "at most", 3)
    for n, target in ((4, 1), (256, 2)):
        row(f"ids alone to the floor, sequences: {n}", f"ids/{n}", "floor", "at most", target)
    for n, target in zip(STOP_COUNTS, (20, 20, 20, 20, 3), strict=True):
        what = f"Hyperscan's build to ours, stops: {n:,}"
        row(what, f"build_hyperscan/{n}", f"build_tokenstop/{n}", "at least", target)
    for n in (8, 64, 1024):
        row(f"the loop to `push`, rows: {n:,}", f"loop/{n}", "tokenstop/4", "at most", 4)
    row("the loop, 1,024 rows to 8", "loop/1024", "loop/8", "at most", 2)
    row("including tokenstop.hpp", "compile/tokenstop", "compile/standard", "at most", 1.5)

    print("\n| time a unit | ratio |\n|---|--:|")
    ended = times["long_rows/beside_ended"] / times["long_rows/alone"]
    print(f"| 8 rows beside 1,016 ended ones, to 8 alone | {ended:.2f}× |")
    for name in ("near_miss", "empty_pieces", "huge_piece", "many_rows"):
        growth = times[f"{name}/10x"] / times[f"{name}/1x"]
        print(f"| {name.replace('_', ' ')}, ten times the size | {growth:.2f}× |")


def plot(times: Times, output: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for (name, label), marker in zip(CONTENDERS.items(), "os^v", strict=True):
        costs = [times[f"{name}/{count}"] for count in STOP_COUNTS]
        axes.loglog(STOP_COUNTS, costs, marker=marker, label=label)
    axes.axhline(times["floor"], color="grey", linestyle="--", label="floor: append to a string")
    axes.set_xticks(STOP_COUNTS, [f"{count:,}" for count in STOP_COUNTS])
    axes.set(xlabel="stop strings", ylabel="nanoseconds a token")
    axes.minorticks_off()
    axes.legend(frameon=False)
    figure.savefig(output, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--plot", type=Path, metavar="FILE.svg")
    arguments = parser.parse_args()
    measured = fastest(arguments.results) | compile_times()
    print_times(measured)
    print_ratios(measured)
    if arguments.plot:
        plot(measured, arguments.plot)
