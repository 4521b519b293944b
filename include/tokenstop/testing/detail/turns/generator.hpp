#pragma once

#include <set>

#include "../../parser_profile.hpp"
#include "../../parser_trial.hpp"
#include "../lists.hpp"
#include "../random.hpp"
#include "doubts.hpp"
#include "writer.hpp"

namespace tokenstop::testing::detail::turns {

struct Parameter {
  std::string_view tool;
  std::string_view key;
  Type type;
  std::string_view schema;
};

/// One name begins another, `id` has two types, and two keys are those of a call's own JSON.
inline constexpr std::array<std::string_view, 6> tool_names = {
    "get_weather", "write_file", "db.query", "mcp__git__commit-all", "get", "now"};
inline constexpr std::array<Parameter, 15> parameters = {{
    {"get_weather", "city", Type::String, R"({"type": "string"})"},
    {"get_weather", "zip", Type::String, R"({"type": ["string", "null"]})"},
    {"get_weather", "days", Type::Integer, R"({"type": "integer"})"},
    {"get_weather", "metric", Type::Boolean, R"({"type": "boolean"})"},
    {"write_file", "path", Type::String, R"({"$ref": "#/$defs/Path"})"},
    {"write_file", "content", Type::String, R"({"type": "string"})"},
    {"db.query", "id", Type::Integer, R"({"anyOf": [{"type": "integer"}, {"type": "null"}]})"},
    {"db.query", "min_score", Type::Number, R"({"oneOf": [{"type": "number"}, {"type": "null"}]})"},
    {"db.query", "values", Type::Array, R"({"type": "array"})"},
    {"db.query", "filter", Type::Object, R"({"$ref": "#/$defs/Filter"})"},
    {"mcp__git__commit-all", "name", Type::String, R"({"type": "string"})"},
    {"mcp__git__commit-all", "arguments", Type::Object, R"({"type": "object"})"},
    {"mcp__git__commit-all", "dryRun", Type::Boolean, R"({"type": ["boolean", "null"]})"},
    {"get", "id", Type::String, R"({"type": "string"})"},
    {"get", "fields", Type::Array, R"({"type": "array"})"},
}};

inline std::vector<OfferedTool> offered_tools() {
  std::vector<OfferedTool> tools;
  for (const std::string_view name : tool_names) {
    std::string list;
    for (const Parameter& parameter : parameters) {
      if (parameter.tool != name) continue;
      list +=
          fmt::format(R"({}"{}": {})", list.empty() ? "" : ", ", parameter.key, parameter.schema);
    }
    if (list.find("$ref") != npos)
      list += R"(}, "$defs": {"Path": {"type": "string"}, "Filter": {"type": "object"})";
    tools.push_back({std::string(name), R"({"type": "object", "properties": {)" + list + "}}"});
  }
  return tools;
}

/// Writes random turns in one format. Their text is words between blanks. No word is a marker,
/// but one in backticks may be, so a turn is still a fair one when any words are taken out.
class TurnGenerator {
 public:
  TurnGenerator(const Format& format, std::vector<TurnFeature> without, Random& random)
      : format_(format), without_(std::move(without)), random_(random) {}

  std::set<TurnFeature> used;

  /// Sometimes, a turn with one of the doubts that the profile has.
  std::optional<Turn> doubtful_turn(const std::vector<TurnFeature>& also) {
    const Doubt& doubt = doubts[random_.below(std::size(doubts))];
    const bool is_asked = doubt.feature < TurnFeature::Examples || contains(also, doubt.feature);
    const bool has_calls = !format_.calls.each.empty() && !contains(without_, TurnFeature::Calls);
    if (!is_asked || !has_calls || contains(without_, doubt.feature) || !random_.one_in(3) ||
        (doubt.needs_reasoning && contains(without_, TurnFeature::Reasoning)))
      return std::nullopt;
    Turn turn{&format_};
    turn.is_fixed = true;
    turn.calls = {
        {"get_weather",
         {Type::Object, "", {text_argument("city", "Oslo"), {Type::Integer, "3", {}, "days"}}}}};
    if (!doubt.make(turn, random_)) return std::nullopt;
    used.insert(doubt.feature);
    return turn;
  }

  Turn turn() {
    Turn turn{&format_,
              random_.pick(std::array{&spaced_json, &compact_json, &ascii_json, &indented_json})};
    turn.has_python_scalars = format_.has(Pythonic) && random_.one_in(2);
    mentions_ =
        !format_.has(Headed) && !format_.tokens.empty() && sometimes(TurnFeature::MarkersInText, 4);
    if (!format_.thinking.open.empty() && usually(TurnFeature::Reasoning)) think(turn);
    if (!format_.calls.each.empty() && usually(TurnFeature::Calls)) turn.calls = calls();
    if (turn.calls.empty() || (format_.has(Before) && sometimes(TurnFeature::TextBeforeCalls, 2)))
      turn.answer = random_.one_in(20) ? "" : prose(turn.thinking != Thinking::None);
    if (!turn.calls.empty() && format_.has(After) && sometimes(TurnFeature::TextAfterCalls, 4))
      turn.after_calls = prose(turn.thinking != Thinking::None);
    // A call after a fence may be an example, unless the turn ends and the fence never closed.
    const bool is_fenced = !turn.calls.empty() && turn.answer.find("```") != npos;
    if (is_fenced && contains(turn.after_calls, '`')) turn.after_calls = "ok";
    if (!turn.calls.empty()) stray(turn);
    if (turn.slip == Slip::None && !is_fenced && sometimes(TurnFeature::CutTurns, 5))
      turn.cap = random_.below(WrittenTurn(turn).text.size() + 1);
    return turn;
  }

 private:
  bool uses(TurnFeature feature, bool is_drawn) {
    if (!is_drawn || contains(without_, feature)) return false;
    used.insert(feature);
    return true;
  }
  bool sometimes(TurnFeature feature, std::size_t one_in) {
    return uses(feature, random_.one_in(one_in));
  }
  bool usually(TurnFeature feature) { return uses(feature, !random_.one_in(3)); }

  void think(Turn& turn) {
    turn.thinking = Thinking::Written;
    if (format_.has(Opened) && sometimes(TurnFeature::ThinkingInPrompt, 2))
      turn.thinking = random_.one_in(5) ? Thinking::ClosedInPrompt : Thinking::OpenedInPrompt;
    if (turn.thinking != Thinking::ClosedInPrompt && !random_.one_in(8))
      turn.reasoning = prose(false);
  }

  void stray(Turn& turn) {
    // A closer in a value may end the thinking that its call stands in.
    const auto has_closer = [&](const Call& call) {
      return spell(call.arguments, gemma).find(tokenstop::detail::trim(format_.thinking.close)) !=
             npos;
    };
    const bool has_room = format_.has(Inside) && turn.thinking >= Thinking::Written &&
                          std::none_of(turn.calls.begin(), turn.calls.end(), has_closer);
    if (has_room && sometimes(TurnFeature::CallsInThinking, 5)) {
      turn.slip =
          random_.pick(std::array{Slip::Sketch, Slip::LateThinkingEnd, Slip::NoThinkingEnd});
      if (turn.calls_in_thinking()) turn.answer = turn.after_calls = "";
    } else if (!format_.has(Unmarked) && sometimes(TurnFeature::Slips, 4)) {
      slip(turn);
    }
  }

  /// In tags, with no tag of the form's own between them and the call's closer.
  bool ends_with_arguments() const {
    const std::string_view each = format_.calls.each;
    return !format_.arguments.each.empty() &&
           contains(format_.tokens, each.substr(each.find("$args") + 5));
  }

  /// One of six, if the format has room for it.
  void slip(Turn& turn) {
    const std::string_view each = format_.calls.each;
    const std::size_t name_at = each.find("$name");
    const bool is_name_bare =
        name_at == 0 || each.find_first_of("\"=.:", name_at - 1) != name_at - 1;
    const std::size_t kind = random_.below(6);
    if (kind == 0 && each.find(leading_name) != npos) turn.slip = Slip::NameLast;
    if (kind == 1 && each.find(": $args") != npos) turn.slip = Slip::ArgumentsInString;
    if (kind == 2 && !format_.has(Headed) && turn.after_calls.empty()) turn.slip = Slip::NoCloser;
    // Where only the closer ends the arguments, a call without it is whole if it has them all.
    if (turn.slip == Slip::NoCloser && ends_with_arguments()) {
      turn = {&format_};
      turn.calls = {write_file("a")};
      turn.slip = Slip::NoCloser;
      turn.is_fixed = true;
    }
    if (kind == 3 && !is_name_bare) turn.calls.back() = simple_call("not_offered");
    if (kind == 4) turn.slip = Slip::NoLineFeed;
    if (kind == 5 && each.find(arguments_member) != npos) {
      turn.slip = Slip::NoArguments;
      turn.calls.back() = {"now", {}};
    }
  }

  std::vector<Call> calls() {
    std::vector<Call> list = {call()};
    while (!format_.has(Single) && sometimes(TurnFeature::SeveralCalls, 3))
      list.push_back(random_.one_in(3) ? list.back() : call());
    // Enough for an index of two digits.
    if (list.size() > 2 && random_.one_in(4)) list.resize(12, Call{"now", {}});
    return list;
  }

  Call call() {
    Call call{std::string(random_.pick(tool_names)), {}};
    for (const Parameter& parameter : parameters) {
      if (parameter.tool != call.name || random_.one_in(4)) continue;
      Value argument = value(parameter.type, 0);
      const bool reads_as_null = argument.text == "null" || argument.text == "None";
      if (parameter.schema.find("null") != npos && (reads_as_null || random_.one_in(4)))
        argument = value(Type::Null, 0);
      argument.key = parameter.key;
      call.arguments.items.push_back(std::move(argument));
    }
    random_.shuffle(call.arguments.items);
    return call;
  }

  Value value(Type type, std::size_t depth) {
    const auto one_of = [&](auto... texts) {
      return Value{type, random_.pick(std::array{texts...})};
    };
    if (type == Type::Null) return {type, "null"};
    if (type == Type::Boolean) return one_of("true", "false");
    if (type == Type::Integer && sometimes(TurnFeature::LongIntegers, 6))
      return one_of("18446744073709551617", "-123456789012345678901234567890");
    if (type == Type::Integer) return one_of("0", "3", "-7", "120", "9007199254740993");
    if (type == Type::Number) return one_of("2.5", "-0.125", "1e-05", "3.141592653589793");
    if (type == Type::String && sometimes(TurnFeature::AmbiguousStrings, 4)) {
      return random_.one_in(2) ? one_of("10115", "null", "null", "None", "true")
                               : one_of("007", "1.10", "True", "[1, 2]", R"({"a": 1})", R"("a")");
    }
    if (type == Type::String) return {type, string()};
    Value container{type};
    for (const char* key : {"name", "max_n", "arguments"}) {
      if (random_.one_in(2)) continue;
      const auto last = static_cast<std::size_t>(depth < 2 ? Type::Object : Type::String);
      container.items.push_back(value(static_cast<Type>(random_.between(0, last)), depth + 1));
      if (type == Type::Object) container.items.back().key = key;
    }
    return container;
  }

  std::string string() {
    if (random_.one_in(12)) return "";
    std::vector<std::string_view> markers;
    if (sometimes(TurnFeature::MarkersInStrings, 3)) {
      markers = {"</function>", "</invoke>"};
      // What ends a raw value cannot be in one.
      for (const std::string_view token : format_.tokens) {
        if (format_.arguments.each.find(token) == npos && token != gemma.quote &&
            token != function_gemma.quote)
          markers.push_back(token);
      }
      if (format_.tokens.empty() && !format_.thinking.close.empty())
        markers.emplace_back("</think>");
    }
    const std::string start = random_.one_in(8) ? random_.pick(blanks) : "";
    return start + words(markers, 120);
  }

  std::string prose(bool follows_thinking) {
    std::vector<std::string_view> markers;
    for (const std::string_view token : format_.tokens) {
      const auto opens = [&](std::string_view text) {
        return tokenstop::detail::begins_with(tokenstop::detail::skip_blanks(text), token);
      };
      const bool is_opener = opens(format_.thinking.open) || opens(format_.calls.open) ||
                             (format_.calls.close.empty() && opens(format_.calls.each));
      const bool is_spent =
          follows_thinking && tokenstop::detail::trim(format_.thinking.close) == token;
      if (mentions_ && (is_opener || is_spent)) markers.push_back(token);
    }
    const std::string start = random_.one_in(10) ? "  " : "";
    return start + words(markers, 400);
  }

  std::string words(const std::vector<std::string_view>& markers, std::size_t huge_one_in) {
    std::string text = word();
    std::size_t count = random_.between(markers.empty() ? 0 : 1, 4);
    if (random_.one_in(120)) count = 200;
    if (random_.one_in(huge_one_in)) count = 2000;  // over 10 KB
    for (std::size_t added = 0; added < count; ++added) {
      text += random_.one_in(4) ? random_.pick(blanks) : " ";
      const bool quotes = !markers.empty() && random_.one_in(2);
      text += quotes ? fmt::format("`{}`", random_.pick(markers)) : word();
    }
    // Parsers go wrong where a text ends.
    if (random_.one_in(6)) return text + ' ' + (random_.one_in(3) ? "a\\" : half_marker());
    return text + (random_.one_in(5) ? random_.pick(blanks) : "");
  }

  std::string word() {
    constexpr std::array plain = {"Paris",
                                  "the",
                                  "Let",
                                  "me",
                                  "check.",
                                  "ok",
                                  "ha",
                                  "ha",
                                  "final",
                                  "Z\xC3\xBCrich",
                                  "\xE4\xB8\x96\xE7\x95\x8C",
                                  "\xF0\x9F\x99\x82"};
    constexpr std::array odd = {"<",       "a<b",   "<b>",     "</p>", "&amp;", R"({"k":)",
                                "}",       "\"}}",  "[x]",     "]",    "f(x)",  "x=1,",
                                "it's",    "\"hi",  "C:\\new", "a\\",  "```",   "k:v",
                                "\\u0041", "True,", "think",   "$1%s", "&lt;",  "&#39;"};
    // Controls, U+FFFD, a byte order mark, and what only Unicode takes for a blank or a line's end.
    constexpr std::array unseen = {"\x1B[0m",        "x\fy",       "x\b\x7F",       "\xEF\xBF\xBD",
                                   "x\xEF\xBB\xBFy", "x\xC2\xA0y", "x\xE2\x80\xA8y"};
    if (random_.one_in(2)) return random_.pick(plain);
    if (random_.one_in(6)) return half_marker();
    return random_.one_in(4) ? random_.pick(unseen) : random_.pick(odd);
  }

  /// The start of a marker, which a parser must hold back and then release.
  std::string half_marker() {
    if (format_.tokens.empty()) return "<";
    const std::string_view token = random_.pick(format_.tokens);
    if (token.size() < 3) return "|";
    std::size_t length = random_.between(1, token.size() - 2);
    while (tokenstop::detail::is_continuation(token[length])) --length;
    return length == 0 ? "|" : std::string(token.substr(0, length));
  }

  static constexpr std::array blanks = {" ", "\n", "\n\n", "\n    ", "\t", "\r\n"};

  const Format& format_;
  std::vector<TurnFeature> without_;
  Random& random_;
  bool mentions_ = false;
};

}  // namespace tokenstop::testing::detail::turns
