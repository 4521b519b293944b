"""SGLang's reasoning and tool-call parsers, chained as its server chains them."""

import json

import pytest
from sglang.srt.entrypoints.openai.protocol import Tool
from sglang.srt.function_call.function_call_parser import FunctionCallParser
from sglang.srt.parser.reasoning_parser import ReasoningParser
from tokenstop_harness import ParsedCall, ParsedMessage, ParserProfile, ParserTrial, run_parser


def unsent_arguments(detector) -> str:
    """What the server adds to the last call when a stream ends, from the detector's own record."""
    last = len(detector.prev_tool_call_arr) - 1
    if not 0 <= last < len(detector.streamed_args_for_tool):
        return ""
    sent = detector.streamed_args_for_tool[last]
    known = detector.prev_tool_call_arr[last].get("arguments", {})
    known = known if isinstance(known, str) else json.dumps(known, ensure_ascii=False)
    return known[len(sent) :] if known.startswith(sent) else ""


def adapter_for(reasoning_parser: str, call_parser: str):
    def parsers(trial: ParserTrial):
        return (
            ReasoningParser(
                reasoning_parser,
                force_reasoning=trial.starts_in_thinking,
                tool_call_parser_active=True,
            ),
            FunctionCallParser([Tool(**tool) for tool in trial.tools], call_parser),
        )

    def adapter(trial: ParserTrial) -> None:
        thinking, calling = parsers(trial)
        reasoning, rest = thinking.parse_non_stream(trial.text)
        answer, calls = calling.parse_non_stream(rest or "")
        calls = [ParsedCall(call.name, call.parameters) for call in calls]
        trial.whole = ParsedMessage(reasoning, answer, calls)

        thinking, calling = parsers(trial)
        trial.streamed = message = ParsedMessage()
        for piece in [*trial.pieces, None]:
            is_end = piece is None
            thought, rest = (
                thinking.parse_stream_end() if is_end else thinking.parse_stream_chunk(piece)
            )
            message.add(reasoning=thought)
            for answer, calls in calling.parse_stream_segments(rest or "", finished=is_end):
                message.add(answer=answer)
                for call in calls:
                    message.add_to_call(call.tool_index, call.name, call.parameters)
        if not trial.is_cut and (unsent := unsent_arguments(calling.detector)):
            message.add_to_call(len(calling.detector.prev_tool_call_arr) - 1, None, unsent)

    return adapter


# The names of SGLang's two parsers for each format.
PARSERS = {
    ("qwen3", "json"): ("qwen3", "qwen"),
    ("qwen3", "function"): ("qwen3", "qwen3_coder"),
    ("qwen3", "glm-4.7"): ("glm45", "glm47"),
    ("deepseek", "v4"): ("deepseek-v4", "deepseekv4"),
    ("kimi", "k2"): ("kimi_k2", "kimi_k2"),
}
RARE = {
    "split_markers",
    "joined_markers",
    "markers_in_text",
    "markers_in_strings",
    "text_after_calls",
    "cut_turns",
    "calls_in_thinking",
    "slips",
    "malformed_calls",
}


def faults(family: str, variant: str, *features: str) -> set[str]:
    profile = ParserProfile(family, [variant], without=RARE - set(features), trims_blanks=True)
    adapter = adapter_for(*PARSERS[family, variant])
    return set(run_parser(profile, adapter, turns=400, shrink_budget=0).failures)


@pytest.mark.parametrize(
    ("family", "variant", "found"),
    [
        ("qwen3", "json", {"text_lost"}),
        ("qwen3", "function", {"text_lost", "wrong_type"}),
        ("qwen3", "glm-4.7", {"text_lost", "invalid_arguments", "wrong_arguments"}),
        ("deepseek", "v4", set()),
        ("kimi", "k2", {"text_lost"}),
    ],
)
def test_ordinary_turns(family: str, variant: str, found: set[str]) -> None:
    assert faults(family, variant) == found


@pytest.mark.parametrize(("family", "variant"), PARSERS)
def test_think_in_an_argument_opens_the_thinking(family: str, variant: str) -> None:
    assert "marker_leaked" in faults(family, variant, "markers_in_strings")
