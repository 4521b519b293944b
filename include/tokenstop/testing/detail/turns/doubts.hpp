#pragma once

#include "../../parser_profile.hpp"
#include "../random.hpp"
#include "writer.hpp"

// Small turns in which it is in doubt what is a call. Each function spoils a turn that makes one
// plain call, and returns false if the format has no room for its kind of doubt.
namespace tokenstop::testing::detail::turns {

inline Value text_argument(const char* key, std::string text) {
  return {Type::String, std::move(text), {}, key};
}

/// With all of the tool's keys.
inline Call write_file(std::string content) {
  return {"write_file",
          {Type::Object,
           "",
           {text_argument("path", "a.txt"), text_argument("content", std::move(content))}}};
}

inline bool make_malformed(Turn& turn, Random& /*random*/) {
  turn.calls = {simple_call("get_weather")};
  const std::string arguments = write_arguments(turn.calls[0].arguments, turn);
  turn.kept = "Lyon";
  turn.damaged = WrittenTurn(turn).text;
  turn.damaged.replace(turn.damaged.find(arguments), arguments.size(), "@ Lyon @");
  return true;
}

inline bool make_example(Turn& turn, Random& random) {
  const Format& format = *turn.format;
  const std::string call = quoted_call(format);
  const bool has_wrapper = !format.answer.open.empty() && call.find(format.answer.open) != npos;
  if (format.has(Headed) || has_wrapper || contains(call, '`')) return false;
  turn.answer = "It looks like this:\n```xml\n" + call + "\n```\nThat is all.";
  if (!contains(call, '\n') && random.one_in(2)) turn.answer = "Write `" + call + "` there.";
  // A call with no marker is one only if a blank, a separator or the end follows it.
  if (format.variant == "bare" && random.one_in(2)) turn.answer = call + "(a.html) is a link.";
  if (!format.has(Before) || random.one_in(2)) turn.calls.clear();
  return true;
}

inline bool make_sketch(Turn& turn, Random& random) {
  if (!turn.format->has(Inside)) return false;
  const std::string call = quoted_call(*turn.format);
  turn.thinking = Thinking::Written;
  turn.reasoning = "I could write " + call;
  if (random.one_in(3)) return true;
  turn.reasoning = turn.reasoning.substr(0, turn.reasoning.find("Paris") + 3) + " but no.";
  if (random.one_in(2)) return true;
  turn.calls.clear();
  turn.answer = "There is no need.";
  return true;
}

inline bool make_tag_in_value(Turn& turn, Random& random) {
  const std::string_view each = turn.format->arguments.each;
  const std::size_t raw = each.find("$raw");
  if (raw == npos) return false;
  const bool quotes_call = random.one_in(2);
  const std::string content =
      quotes_call
          ? "Call it so:\n" + quoted_call(*turn.format) + "\nThe end."
          : fmt::format("It ends in {} on a line.", tokenstop::detail::trim(each.substr(raw + 4)));
  turn.calls = {write_file(content)};
  if (quotes_call) turn.damaged = WrittenTurn(turn).text;  // which may be given back
  return true;
}

/// Where each <tag> and [TAG] begins, and its length.
inline std::vector<std::pair<std::size_t, std::size_t>> tags_in(const std::string& text) {
  std::vector<std::pair<std::size_t, std::size_t>> tags;
  for (std::size_t at = 0; (at = text.find_first_of("<[", at)) != npos; ++at) {
    const bool is_angle = text[at] == '<';
    const std::size_t end = is_angle
                                ? text.find('>', at)
                                : text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", at + 1);
    if (end != npos && (is_angle || text[end] == ']')) tags.emplace_back(at, end + 1 - at);
  }
  return tags;
}

inline bool make_broken(Turn& turn, Random& random) {
  if (!turn.format->has(Single) && random.one_in(2))
    turn.calls.push_back({"get", {Type::Object, "", {text_argument("id", "b7")}}});
  std::string text = WrittenTurn(turn).text;
  const auto tags = tags_in(text);
  const std::string last_member = R"(, "days": 3})";
  const std::size_t kind = random.below(4);
  if (kind == 0 && turn.format->calls.each.find(": $args") != npos) {
    text.replace(text.find(last_member), last_member.size(), R"(}, "days": 3)");
  } else if (kind <= 1 || tags.empty()) {
    std::size_t end = random.between(1, text.size());
    while (tokenstop::detail::is_continuation(text[end])) ++end;
    text.resize(end);
  } else if (const auto [at, length] = random.pick(tags); kind == 2) {
    text.insert(at, text.substr(at, length));
  } else {
    const bool has_own_line = at != 0 && text[at - 1] == '\n' && text[at + length] == '\n';
    text.erase(at, length + (has_own_line ? 1 : 0));
  }
  turn.damaged = text;
  return true;
}

inline bool make_repeated_header(Turn& turn, Random& /*random*/) {
  turn.thinking = Thinking::OpenedInPrompt;
  turn.reasoning = "Easy.";
  turn.slip = Slip::RepeatedHeader;
  return turn.format->has(Opened);
}

/// It is offered only with TurnFeature::OddSchemas, and all of its arguments are strings.
inline constexpr std::string_view odd_tool = "pick";
inline constexpr std::string_view odd_schema =
    R"({"type": "object", "properties": {"mode": {"enum": ["None", "5", null]}, )"
    R"("code": {"type": "STRING"}, "zip": {"$ref": "#/$defs/a%20b"}, "phone": {}}, )"
    R"("$defs": {"a b": {"type": "string"}}})";

inline bool make_odd_schema(Turn& turn, Random& random) {
  const std::array arguments = {text_argument("mode", "None"), text_argument("mode", "5"),
                                text_argument("code", "10115"), text_argument("zip", "10115"),
                                text_argument("phone", "+15551234567")};
  turn.calls = {{std::string(odd_tool), {Type::Object, "", {random.pick(arguments)}}}};
  return true;
}

struct Doubt {
  bool (*make)(Turn&, Random&);
  TurnFeature feature;
  bool needs_reasoning = false;
};

inline constexpr Doubt doubts[] = {{make_malformed, TurnFeature::MalformedCalls},
                                   {make_example, TurnFeature::Examples},
                                   {make_sketch, TurnFeature::Sketches, true},
                                   {make_tag_in_value, TurnFeature::TagsInValues},
                                   {make_broken, TurnFeature::BrokenCalls},
                                   {make_repeated_header, TurnFeature::RepeatedHeaders, true},
                                   {make_odd_schema, TurnFeature::OddSchemas}};

}  // namespace tokenstop::testing::detail::turns
