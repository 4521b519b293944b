"""Streaming parsers of four formats, and bugs to switch on in them, one at a time.

Most of the bugs are of kinds that engines' users have reported. Each parser is a coroutine that
yields when it needs more text, and holds each call until it is whole.
"""

import ast
import contextlib
import html
import json
import re
from typing import NamedTuple

from tokenstop_harness import ParsedMessage, ParserProfile

BLANKS = " \t\r\n"
TYPES = {
    str: {"string"},
    int: {"integer", "number"},
    float: {"number"},
    bool: {"boolean"},
    list: {"array"},
    dict: {"object"},
    type(None): {"null"},
}


class NoCallError(Exception):
    """What follows an opening marker is no call."""


class Parser:
    think, unthink = "<think>", "</think>"
    opener = ""
    padding = ""  # what the format writes round its thinking
    gaps = ("",)  # what it may write before a call

    def __init__(self, trial, bug):
        self.bug, self.is_cut = bug, trial.is_cut
        self.schemas = {t["function"]["name"]: t["function"]["parameters"] for t in trial.tools}
        self.text, self.at, self.piece_at, self.ended = "", 0, 0, False
        self.message = ParsedMessage()
        self.steps = self.turn(trial.starts_in_thinking and bug != "ignores_the_prompt")

    @classmethod
    def adapter(cls, bug=None):
        def adapt(trial):
            parser = cls(trial, bug)
            for piece in trial.pieces:
                parser.feed(piece)
            trial.streamed = parser.finish()

        return adapt

    def feed(self, piece):
        if self.bug == "skips_blank_pieces" and piece.isspace():
            return
        if self.bug == "ends_at_an_empty_piece" and not piece:
            self.finish()
        if self.bug == "drops_replacement_character":
            piece = piece.rstrip("\ufffd")
        self.piece_at = len(self.text)
        self.text += piece
        next(self.steps, None)

    def finish(self):
        self.ended = True
        next(self.steps, None)
        return self.message

    def has_more(self):
        while self.at == len(self.text) and not self.ended:
            yield
        return self.at < len(self.text)

    def take(self, word):
        while not self.text.startswith(word, self.at):
            if self.ended or not word.startswith(self.text[self.at :]):
                return False
            yield
        self.at += len(word)
        return True

    def span(self, pattern):
        start, run = self.at, re.compile(pattern + "*")
        while (yield from self.has_more()):
            self.at = run.match(self.text, self.at).end()
            if self.at < len(self.text):
                break
        return self.text[start : self.at]

    def take_after_blanks(self, word):
        start = self.at
        yield from self.span(f"[{BLANKS}]")
        if (yield from self.take(word)):
            return True
        is_cut_inside = self.is_cut and word.startswith(self.text[self.at :])
        self.at = len(self.text) if is_cut_inside else start
        return False

    def expect(self, word):
        if not (yield from self.take_after_blanks(word)):
            if word.startswith(self.text[self.at :].lstrip(BLANKS)):
                self.at = len(self.text)
            raise NoCallError

    def until(self, markers, channel):
        """Sends the text before the first of the markers, and returns that marker."""
        pattern = re.compile("|".join(map(re.escape, markers)))
        longest = max(map(len, markers))
        while not (found := pattern.search(self.text, self.at)):
            end = len(self.text)
            starts = range(max(self.at, end - longest), end)
            held = [i for i in starts if any(m.startswith(self.text[i:]) for m in markers)]
            if held and (not self.ended or self.bug == "never_flushes"):
                end = held[0]
            self.message.add(**{channel: self.text[self.at : end]})
            self.at = end
            if self.ended:
                return None
            yield
            rest = self.text[self.at :]
            may_be_marker = any(m.startswith(rest[: len(m)]) for m in markers)
            if self.bug == "loses_a_false_start" and not may_be_marker and rest[:1] == "<":
                self.at = self.piece_at
        if not (self.bug == "loses_text_in_the_openers_piece" and self.opener in found[0]):
            self.message.add(**{channel: self.text[self.at : found.start()]})
        self.at = found.end()
        return found[0]

    def turn(self, thinks):
        if not thinks and (thinks := (yield from self.take(self.think))):
            yield from self.take(self.padding)
        if thinks:
            yield from self.thinking()
        if self.bug == "strips_the_answers_indent":
            yield from self.span(r"\s")
        yield from self.answer()

    def thinking(self):
        closers = [self.padding + self.unthink, self.unthink]
        while (
            marker := (yield from self.until(closers + self.openers(), "reasoning"))
        ) not in closers:
            if marker is None:
                if self.bug == "repeats_cut_thinking_as_answer":
                    self.message.add(answer=self.message.reasoning)
                return
            start = self.at
            if (yield from self.calls_in_thinking()):
                break
            self.at = start
            self.message.add(reasoning=marker)
        if self.bug == "loses_the_rest_of_the_closers_piece":
            self.at = len(self.text)
        yield from self.take(self.padding * 2)

    def calls_in_thinking(self):
        """They count if they end the thinking. Otherwise they are a sketch."""
        try:
            calls = yield from self.calls()
            while (yield from self.take_after_blanks(self.opener)):
                calls += yield from self.calls()
        except NoCallError:
            return False
        if self.bug != "runs_a_sketch" and not (yield from self.take_after_blanks(self.unthink)):
            yield from self.span(f"[{BLANKS}]")
            if self.bug == "needs_the_thinking_closed" or self.is_cut or self.at < len(self.text):
                return False
        if any(name not in self.schemas for name, _ in calls):
            return False
        self.send(calls)
        return True

    def answer(self):
        markers = self.openers()
        if self.bug == "drops_a_quoted_closer":
            markers.append(self.unthink)
        while marker := (yield from self.until(markers, "answer")):
            if marker == self.unthink:
                continue
            start = self.at
            try:
                if self.bug == "counts_quotes_in_prose" and self.message.answer.count('"') % 2:
                    raise NoCallError
                self.send((yield from self.calls()))
                if self.bug == "loses_text_after_a_call":
                    if not (yield from self.take_after_blanks(self.opener)):
                        return
                    self.at -= len(self.opener)
            except NoCallError:
                if self.is_cut and not (yield from self.has_more()):
                    return
                if self.bug == "drops_a_malformed_call" and self.text.startswith("\n{", start):
                    return
                self.at = start
                if self.bug != "drops_a_quoted_opener":
                    self.message.add(answer=marker)

    def openers(self):
        return [gap + self.opener for gap in self.gaps]

    def send(self, calls):
        for name, arguments in calls:
            sent = [(call.name, call.arguments) for call in self.message.calls]
            if self.bug == "drops_a_repeated_call" and (name, arguments) in sent:
                continue
            if self.bug == "drops_a_tool_not_offered" and name not in self.schemas:
                continue
            if self.bug == "indexes_by_name" and sent and sent[-1][0] == name:
                self.message.add_to_call(len(sent) - 1, None, arguments)
            else:
                self.message.add_to_call(len(sent), name, self.rewritten(arguments))

    def rewritten(self, arguments):
        match self.bug:
            case "sends_nothing_for_no_arguments" if not json.loads(arguments):
                return ""
            case "reads_integers_as_doubles":
                return json.dumps(json.loads(arguments, parse_int=lambda n: int(float(n))))
            case "keeps_64_bits":
                return re.sub(r"\d{20,}", lambda m: str(int(m[0]) % 2**64), arguments)
            case "escapes_unicode_twice":
                return re.sub(r"\\.", lambda m: "\\\\u" if m[0] == "\\u" else m[0], arguments)
        return arguments

    def json_object(self):
        yield from self.expect("{")
        start, depth, quoted, escaped = self.at - 1, 1, False, False
        while depth:
            if self.at == len(self.text) and not (yield from self.has_more()):
                if self.bug == "completes_a_cut_call" and self.is_cut:
                    return self.checked(self.text[start:] + '"' * quoted + "}" * depth)
                raise NoCallError
            if self.bug == "forgets_an_escape_between_pieces" and self.at == self.piece_at:
                escaped = False
            if self.bug == "looks_back_for_a_backslash":
                escaped = self.text[self.at - 1] == "\\"
            char = self.text[self.at]
            self.at += 1
            if escaped or char == "\\":
                escaped = not escaped
            elif char == '"':
                quoted = not quoted
            elif not quoted and char in "<`":
                raise NoCallError
            elif not quoted or self.bug == "counts_braces_in_strings":
                depth += (char == "{") - (char == "}")
        return self.checked(self.text[start : self.at])

    def checked(self, text):
        if (
            (self.bug == "stops_at_8_kb" and len(text) > 8192)
            or (self.bug == "reads_one_line_of_json" and "\n" in text)
            or (self.bug == "ends_at_a_closer_in_a_string" and "</tool_call>" in text)
        ):
            raise NoCallError
        try:
            json.loads(text, strict=False)
        except ValueError as error:
            raise NoCallError from error
        return re.sub(r'"(?:[^"\\]|\\.)*"', lambda m: escape_controls(m[0]), text)

    def close(self, word):
        """A call is whole without its closing marker, or with half of it."""
        try:
            yield from self.expect(word)
        except NoCallError:
            if self.bug == "needs_the_closer":
                raise


def escape_controls(text):
    return re.sub(r"[\x00-\x1f]", lambda m: json.dumps(m[0])[1:-1], text)


class QwenJson(Parser):
    profile = ParserProfile("qwen3", ["json"])
    opener, padding, gaps = "<tool_call>", "\n", ("\n", "")

    def calls(self):
        if self.bug == "needs_a_line_feed" and not (yield from self.take("\n")):
            raise NoCallError
        text = yield from self.json_object()
        call = json.loads(text)
        if self.bug == "needs_the_arguments_key" and "arguments" not in call:
            raise NoCallError
        if "name" not in call or (
            self.bug == "needs_the_name_first" and next(iter(call)) != "name"
        ):
            raise NoCallError
        yield from self.close("</tool_call>")
        name, arguments = call["name"], call.get("arguments", {})
        if self.bug == "takes_an_argument_for_the_name":
            name = re.findall(r'"name":\s*"([^"]*)"', text)[-1]
        if not isinstance(arguments, str) or self.bug == "keeps_arguments_in_a_string":
            arguments = json.dumps(arguments, ensure_ascii=False)
        return [(name, arguments)]


class QwenFunction(Parser):
    profile = ParserProfile("qwen3", ["function"])
    opener, padding, gaps = "<tool_call>", "\n", ("\n\n", "\n", "")

    def calls(self):
        yield from self.expect("<function=")
        name = yield from self.tag()
        schema, members = self.schemas.get(name, {}), []
        while (yield from self.take_after_blanks("<parameter=")):
            key = yield from self.tag()
            raw = yield from self.raw_value()
            types = self.types(schema.get("properties", {}).get(key, {}), schema)
            if raw or self.bug != "drops_an_empty_value":
                members.append(f"{json.dumps(key)}: {self.value(raw, types)}")
        yield from self.expect("</function>")
        yield from self.close("</tool_call>")
        return [(name, "{" + ", ".join(members) + "}")]

    def tag(self):
        name = yield from self.span(r"[^<>\n]")
        yield from self.expect(">")
        return name

    def raw_value(self):
        pattern = r"</parameter>(?=\s*(<parameter=|</function>))"
        end = re.compile("</parameter>" if self.bug == "ends_a_value_at_any_closer" else pattern)
        while not (found := end.search(self.text, self.at)):
            if self.ended:
                self.at = len(self.text)
                raise NoCallError
            yield
        raw, self.at = self.text[self.at : found.start()], found.end()
        match self.bug:
            case "strips_values":
                return raw.strip()
            case "decodes_entities":
                raw = html.unescape(raw)
            case "normalises_line_ends":
                raw = raw.replace("\r\n", "\n")
        return raw.removeprefix("\n").removesuffix("\n")

    def types(self, schema, root):
        if "$ref" in schema and self.bug != "ignores_ref":
            schema, path = root, schema["$ref"].split("/")[1:]
            for key in path:
                schema = schema[key]
        own = schema.get("type", [])
        types = {own} if isinstance(own, str) else set(own)
        for option in schema.get("anyOf", []) + schema.get("oneOf", []):
            types |= (
                {"string"} if self.bug == "takes_any_of_for_a_string" else self.types(option, root)
            )
        return types or ({"string"} if "$ref" in schema else set())

    def value(self, raw, types):
        if self.bug == "takes_the_word_null_for_null" and raw.lower() == "null":
            return "null"
        readers = [json.loads] if self.bug == "reads_no_python" else [json.loads, ast.literal_eval]
        for read in readers if types != {"string"} or self.bug == "guesses_types" else []:
            with contextlib.suppress(ValueError, SyntaxError, KeyError, TypeError):
                value = read(raw)
                allowed = not types or TYPES[type(value)] & (types - {"string"})
                if allowed or self.bug == "guesses_types":
                    text = json.dumps(value, allow_nan=False)
                    return raw if read is json.loads else text
        if self.bug == "escapes_only_common_characters":
            return '"' + re.sub(r'["\\\n\r\t]', lambda m: json.dumps(m[0])[1:-1], raw) + '"'
        return json.dumps(raw)


class Mistral(Parser):
    profile = ParserProfile("mistral", ["args"])
    think, unthink, opener = "[THINK]", "[/THINK]", "[TOOL_CALLS]"

    def calls(self):
        name = yield from self.span(r"[\w.]" if self.bug == "allows_no_hyphen" else r"[\w.-]")
        if (yield from self.take_after_blanks("[CALL_ID]")):
            yield from self.span(r"\w")
        yield from self.expect("[ARGS]")
        return [(name, (yield from self.json_object()))]


class Kimi(Parser):
    profile = ParserProfile("kimi", ["k2"])
    opener = "<|tool_calls_section_begin|>"

    def calls(self):
        yield from self.expect("<|tool_call_begin|>")
        calls = [(yield from self.call())]
        while (yield from self.take_after_blanks("<|tool_call_begin|>")):
            try:
                calls.append((yield from self.call()))
            except NoCallError:
                if not self.is_cut:
                    raise
        yield from self.close("<|tool_calls_section_end|>")
        return calls

    def call(self):
        head = yield from self.span("[^<]")
        yield from self.expect("<|tool_call_argument_begin|>")
        name, _, number = head.strip().rpartition(":")
        if self.bug == "reads_one_digit_of_the_id" and len(number) > 1:
            raise NoCallError
        arguments = yield from self.json_object()
        yield from self.close("<|tool_call_end|>")
        if self.bug == "splits_the_name_at_dots":
            return name.split(".")[-1], arguments
        return name.removeprefix("functions."), arguments


class Bug(NamedTuple):
    """A witness is a turn on which the bug shows. `¦` parts its pieces, and `…` is a cap."""

    parser: type[Parser]
    witness: str


def qwen(arguments, name="f"):
    return f'<tool_call>\n{{"name": "{name}", "arguments": {arguments}}}\n</tool_call>'


def function(key, value):
    parameter = f"<parameter={key}>\n{value}\n</parameter>"
    return f"<tool_call>\n<function=f>\n{parameter}\n</function>\n</tool_call>"


def kimi(arguments, head="f:0"):
    call = f"functions.{head}<|tool_call_argument_begin|>{arguments}<|tool_call_end|>"
    return f"{Kimi.opener}<|tool_call_begin|>{call}<|tool_calls_section_end|>"


WITNESS_SCHEMA = {
    "properties": {
        "s": {"type": "string"},
        "b": {"type": "boolean"},
        "any": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "ref": {"$ref": "#/$defs/list"},
    },
    "$defs": {"list": {"type": "array"}},
}
WITNESS_TOOLS = [{"function": {"name": "f", "parameters": WITNESS_SCHEMA}}]

BUGS = {
    # Reasoning and the answer. A witness that begins with `^` starts in the thinking.
    "ignores_the_prompt": Bug(QwenFunction, "^a\n</think>\n\nb"),
    "skips_blank_pieces": Bug(Mistral, "a¦ ¦b"),
    "drops_replacement_character": Bug(QwenJson, "a\ufffd¦b"),
    "ends_at_an_empty_piece": Bug(Mistral, "a¦¦b"),
    "never_flushes": Bug(Kimi, "a <"),
    "loses_a_false_start": Bug(Kimi, "a <¦ b"),
    "loses_text_in_the_openers_piece": Bug(Kimi, "a" + kimi("{}")),
    "loses_the_rest_of_the_closers_piece": Bug(Kimi, "<think>a¦</think>b"),
    "strips_the_answers_indent": Bug(QwenJson, "<think>\na\n</think>\n\n    b"),
    "repeats_cut_thinking_as_answer": Bug(QwenJson, "<think>\na…"),
    "drops_a_quoted_closer": Bug(QwenJson, "<think>\na\n</think>\n\nIt is `</think>`."),
    "drops_a_quoted_opener": Bug(QwenJson, "It is `<tool_call>`."),
    # Which calls count.
    "runs_a_sketch": Bug(QwenJson, f"<think>\n{qwen('{}')} No.\n</think>"),
    "needs_the_thinking_closed": Bug(Kimi, "<think>a" + kimi("{}")),
    "counts_quotes_in_prose": Bug(Mistral, 'A 3" nail.[TOOL_CALLS]f[ARGS]{}'),
    "loses_text_after_a_call": Bug(QwenJson, qwen("{}") + "Done."),
    "drops_a_repeated_call": Bug(QwenJson, qwen("{}") * 2),
    "drops_a_tool_not_offered": Bug(QwenJson, qwen("{}", "g")),
    "indexes_by_name": Bug(Mistral, '[TOOL_CALLS]f[ARGS]{"s": "a"}[TOOL_CALLS]f[ARGS]{}'),
    "completes_a_cut_call": Bug(Mistral, '[TOOL_CALLS]f[ARGS]{"s": "a…'),
    "needs_the_closer": Bug(QwenJson, qwen("{}").removesuffix("\n</tool_call>")),
    "needs_a_line_feed": Bug(QwenJson, qwen("{}").replace("\n", "")),
    "needs_the_arguments_key": Bug(QwenJson, '<tool_call>\n{"name": "f"}\n</tool_call>'),
    "drops_a_malformed_call": Bug(QwenJson, qwen("oops")),
    # Names.
    "needs_the_name_first": Bug(QwenJson, '<tool_call>{"arguments": {}, "name": "f"}</tool_call>'),
    "takes_an_argument_for_the_name": Bug(QwenJson, qwen('{"name": "a"}')),
    "allows_no_hyphen": Bug(Mistral, "[TOOL_CALLS]f-g[ARGS]{}"),
    "splits_the_name_at_dots": Bug(Kimi, kimi("{}", "db.query:0")),
    "reads_one_digit_of_the_id": Bug(Kimi, kimi("{}", "f:10")),
    # JSON.
    "sends_nothing_for_no_arguments": Bug(QwenJson, qwen("{}")),
    "keeps_arguments_in_a_string": Bug(QwenJson, qwen('"{}"')),
    "reads_integers_as_doubles": Bug(Mistral, '[TOOL_CALLS]f[ARGS]{"n": 9007199254740993}'),
    "keeps_64_bits": Bug(Mistral, '[TOOL_CALLS]f[ARGS]{"n": 18446744073709551617}'),
    "escapes_unicode_twice": Bug(Kimi, kimi(r'{"s": "\u00e9"}')),
    "forgets_an_escape_between_pieces": Bug(Kimi, kimi(r'{"s": "\¦""}')),
    "looks_back_for_a_backslash": Bug(QwenJson, qwen(r'{"s": "C:\\"}')),
    "counts_braces_in_strings": Bug(Mistral, '[TOOL_CALLS]f[ARGS]{"s": "}"}'),
    "ends_at_a_closer_in_a_string": Bug(QwenJson, qwen('{"s": "</tool_call>"}')),
    "stops_at_8_kb": Bug(Kimi, kimi(json.dumps({"s": "a" * 8192}))),
    "reads_one_line_of_json": Bug(Kimi, kimi('{\n  "s": "a"\n}')),
    # Raw values.
    "strips_values": Bug(QwenFunction, function("s", "  a\n")),
    "drops_an_empty_value": Bug(QwenFunction, function("s", "")),
    "ends_a_value_at_any_closer": Bug(QwenFunction, function("s", "a</parameter>b")),
    "decodes_entities": Bug(QwenFunction, function("s", "&amp;")),
    "normalises_line_ends": Bug(QwenFunction, function("s", "a\r\nb")),
    "escapes_only_common_characters": Bug(QwenFunction, function("s", "\x1b[0m")),
    "guesses_types": Bug(QwenFunction, function("s", "123")),
    "takes_the_word_null_for_null": Bug(QwenFunction, function("s", "null")),
    "takes_any_of_for_a_string": Bug(QwenFunction, function("any", "1")),
    "ignores_ref": Bug(QwenFunction, function("ref", "[1]")),
    "reads_no_python": Bug(QwenFunction, function("b", "True")),
}
