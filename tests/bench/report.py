"""Prints one run of the benchmark as the tables of docs/performance.md."""

import argparse
import itertools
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
        "compile/ours": "#include <tokenstop/tokenstop.hpp>\n",
        "compile/standard": "".join(f"#include <{name}>\n" for name in STANDARD_HEADERS),
    }
    times = dict.fromkeys(sources, float("inf"))
    for _ in range(15):
        for name, source in sources.items():
            start = time.perf_counter()
            subprocess.run(command, input=source, text=True, check=True)
            times[name] = min(times[name], time.perf_counter() - start)
    return times


def print_replies(times: Times) -> None:
    print("| from an id to | nanoseconds a token | ratio |\n|---|--:|--:|")
    for name, label in (
        ("event", "an event: a `Stream` and a `MessageReader`"),
        ("chat", "**OpenAI's chat bytes**: a `Reply`"),
        ("messages", "Anthropic's bytes"),
        ("responses", "the Responses API's bytes"),
    ):
        each = times[f"reply/{name}"]
        print(f"| {label} | {each:.0f} | {each / times['reply/event']:.1f}× |")
    in_json, in_tags = (times[f"constraint/{name}"] / 1e6 for name in ("json", "tags"))
    print(f"\nA constraint for 100 tools takes {in_json:.1f} ms, or {in_tags:.1f} ms in tags.\n")


def print_chat(times: Times) -> None:
    chat = times["chat/4"]
    print("| | nanoseconds a token | to the floor |\n|---|--:|--:|")
    for name, label in (
        ("floor", "the floor: append the piece to a reused `std::string`"),
        ("chat/4", "**a chat row**: four stops, `qwen3`, four hidden ids and a logprob"),
        ("chat/1000", "the same with 1,000 hidden ids"),
        ("regex", "the same with four, and a regular expression"),
        ("hyperscan/4", "Hyperscan on the four stops"),
    ):
        print(f"| {label} | {times[name]:.1f} | {times[name] / times['floor']:.1f}× |")
    print(f"\nHyperscan takes {times['hyperscan/4'] / chat:.1f}× as long as the chat row.\n")


def print_calls(times: Times) -> None:
    print("| a 64 KiB call | the row alone | with a `MessageReader` | ratio | at 640 KiB |")
    print("|---|--:|--:|--:|--:|")
    for syntax, label in (("json", "in JSON"), ("tags", "in tags")):
        alone, read = times[f"call_row/{syntax}"], times[f"call/{syntax}/1x"]
        longer = times[f"call/{syntax}/10x"]
        print(f"| {label} | {alone:.1f} | {read:.1f} | {read / alone:.1f}× | {longer:.1f} |")
    again = times["call_parsed_again"]
    ratio = again / times["call/json/1x"]
    print(f"\nParsing again takes {again:,.0f} ns a token, or {ratio:,.0f}× as long.\n")


def print_stop_counts(times: Times) -> None:
    print("| stops |", " | ".join(CONTENDERS.values()), "|")
    print("|--:" * (len(CONTENDERS) + 1) + "|")
    for count in STOP_COUNTS:
        cells = (f"{times[f'{name}/{count}']:,.1f}" for name in CONTENDERS)
        print(f"| {count:,} |", " | ".join(cells), "|")


def print_ratios(times: Times) -> None:
    def row(what: str, to: str, tops: list[str], bottoms: list[str]) -> None:
        pairs = zip(tops, itertools.cycle(bottoms))
        ratios = ", ".join(f"{times[top] / times[bottom]:.1f}×" for top, bottom in pairs)
        print(f"| {what} | {to} | {ratios} |")

    plain = ("a plain row with four stops", ["tokenstop/4"])
    print("\n| time of | to that of | ratio |\n|---|---|--:|")
    for what, names in (
        ("Chinese text", ["chinese"]),
        ("the worst case", ["worst_case"]),
        ("ids alone, with 4 and 256 stop sequences", ["ids/4", "ids/256"]),
        ("the loop, with 8, 64 and 1,024 rows", ["loop/8", "loop/64", "loop/1024"]),
    ):
        row(what, plain[0], names, plain[1])
    row(
        "8 rows beside 1,016 ended ones", "8 alone", ["long_rows/beside_ended"], ["long_rows/alone"]
    )
    row("starting a chat row", "starting a plain one", ["start/chat"], ["start/plain"])
    theirs, ours = ([f"build_{name}/{n}" for n in (4, 4096)] for name in ("hyperscan", "tokenstop"))
    row("Hyperscan compiling 4 and 4,096 stops", "building a `StopSet`", theirs, ours)
    row("including tokenstop.hpp", "six standard headers", ["compile/ours"], ["compile/standard"])
    for name in ("near_miss", "empty_pieces", "huge_piece", "many_rows", "dense_tags"):
        what = f"{name.replace('_', ' ')}, ten times as long, for each token or byte"
        row(what, "the usual length", [f"{name}/10x"], [f"{name}/1x"])


def plot(times: Times, output: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for (name, label), marker in zip(CONTENDERS.items(), "os^v", strict=True):
        costs = [times[f"{name}/{count}"] for count in STOP_COUNTS]
        axes.loglog(STOP_COUNTS, costs, marker=marker, label=label)
    axes.plot(4, times["chat/4"], "k*", markersize=10, label="tokenstop, a chat row")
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
    print_replies(measured)
    print_chat(measured)
    print_calls(measured)
    print_stop_counts(measured)
    print_ratios(measured)
    if arguments.plot:
        plot(measured, arguments.plot)
