#pragma once

#include <cassert>
#include <initializer_list>

#include "../../../base/detail/text.hpp"
#include "../../../base/detail/utf8.hpp"
#include "../../../stream/channel.hpp"
#include "../lists.hpp"
#include "formats.hpp"
#include "value.hpp"

namespace tokenstop::testing::detail::turns {

enum class Thinking : std::uint8_t { None, ClosedInPrompt, Written, OpenedInPrompt };

/// How a turn strays from its template. One that does is never cut.
enum class Slip : std::uint8_t {
  None,
  NameLast,
  ArgumentsInString,
  NoCloser,
  NoArguments,  // a call that has none lacks their key
  NoLineFeed,   // after the marker that opens a call, or the thinking
  RepeatedHeader,
  Sketch,           // a call in mid-thought, which is only reasoning
  LateThinkingEnd,  // the thinking closes after the calls,
  NoThinkingEnd,    // or never
};

struct Call {
  std::string name;
  Value arguments;
};

/// What a model means to say, and in which format.
struct Turn {
  const Format* format = nullptr;
  const Notation* json = &spaced_json;
  Thinking thinking = Thinking::None;
  std::string reasoning = {};
  std::string answer = {};
  std::vector<Call> calls = {};
  std::string after_calls = {};
  std::size_t cap = npos;  // in bytes
  bool has_python_scalars = false;
  Slip slip = Slip::None;
  bool is_fixed = false;     // with a word less it would mean something else, so it is not shrunk
  std::string damaged = {};  // what the model writes instead. A parser need not make out its calls,
  std::string kept = {};     // but if this word of it is set, the client must get that somewhere

  bool calls_in_thinking() const {
    return slip >= Slip::LateThinkingEnd && thinking >= Thinking::Written && !calls.empty();
  }
};

/// A stretch of a turn's text: reasoning, the answer, one call, or Hidden for markup.
struct Stretch {
  Channel channel;
  std::string text;
  std::size_t first_cap = 0;  // before this offset, a cut would leave in doubt what it is
  std::size_t arguments_end = npos;
};

using Fields = std::initializer_list<std::pair<std::string_view, std::string>>;

inline std::string filled(std::string_view pattern, Fields fields) {
  std::string text;
  while (!pattern.empty()) {
    const auto* field = std::find_if(fields.begin(), fields.end(), [&](const auto& candidate) {
      return tokenstop::detail::begins_with(pattern, candidate.first);
    });
    text += field == fields.end() ? pattern.substr(0, 1) : std::string_view(field->second);
    pattern.remove_prefix(field == fields.end() ? 1 : field->first.size());
  }
  return text;
}

inline std::string write_arguments(const Value& arguments, const Turn& turn) {
  constexpr std::array types = {"null", "boolean", "number", "number", "string", "array", "object"};
  const Arguments& syntax = turn.format->arguments;
  const Notation& notation = syntax.notation != nullptr ? *syntax.notation : *turn.json;
  if (turn.slip == Slip::ArgumentsInString) return spell(spell(arguments, notation), notation);
  if (syntax.each.empty()) return spell(arguments, notation);
  std::string text;
  for (const Value& value : arguments.items) {
    const bool is_string = value.type == Type::String;
    const bool is_python = turn.has_python_scalars && value.type < Type::String;
    const std::string raw = is_string ? value.text : spell(value, is_python ? python : notation);
    const bool needs_cdata = is_string && raw.find_first_of("<&\n") != npos;
    if (!text.empty()) text += syntax.separator;
    text += filled(syntax.each, {{"$key", value.key},
                                 {"$type", types.at(static_cast<std::size_t>(value.type))},
                                 {"$is_string", is_string ? "true" : "false"},
                                 {"$literal", spell(value, notation)},
                                 {"$raw", raw},
                                 {"$cdata", needs_cdata ? "<![CDATA[" + raw + "]]>" : raw}});
  }
  return text;
}

inline constexpr std::string_view leading_name = R"("name": "$name", )";
inline constexpr std::string_view arguments_member = R"(, "arguments": $args)";

/// A pattern that begins with a marker, as the turn writes it.
inline std::string opening(std::string_view pattern, const Turn& turn) {
  std::string text(pattern);
  const std::size_t end = text.find('>');
  if (turn.slip == Slip::NoLineFeed && end != npos && text[end + 1] == '\n') text.erase(end + 1, 1);
  return text;
}

inline Stretch write_call(const Turn& turn, std::size_t index) {
  const auto fill = [&](std::string_view pattern) {
    return filled(pattern, {{"$name", turn.calls[index].name},
                            {"$args", write_arguments(turn.calls[index].arguments, turn)},
                            {"$index", std::to_string(index)},
                            {"$count", std::to_string(index + 1)},
                            {"$id", fmt::format("call{:05}", index)}});
  };
  constexpr std::string_view args = "$args";
  std::string each = opening(turn.format->calls.each, turn);
  if (turn.slip == Slip::NameLast) {
    each.erase(each.find(leading_name), leading_name.size());
    each.insert(each.find(args) + args.size(), R"(, "name": "$name")");
  }
  if (turn.slip == Slip::NoArguments && turn.calls[index].arguments.items.empty())
    return {Channel::ToolCall,
            fill(each.erase(each.find(arguments_member), arguments_member.size()))};
  const std::size_t at = each.find(args);
  return {Channel::ToolCall, fill(each), fill(each.substr(0, at)).size() + 1,
          fill(each.substr(0, at + args.size())).size()};
}

inline Call simple_call(std::string name) {
  return {std::move(name), {Type::Object, "", {{Type::String, "Paris", {}, "city"}}}};
}

/// The line breaks before the calls only part them from a text.
inline std::string_view calls_opener(const Format& format, bool follows_text) {
  return follows_text ? format.calls.open : tokenstop::detail::skip_blanks(format.calls.open);
}

/// A call with all of its markers, as a text may quote it.
inline std::string quoted_call(const Format& format) {
  Turn turn{&format};
  turn.calls = {simple_call("get_weather")};
  return fmt::format("{}{}{}", calls_opener(format, false), write_call(turn, 0).text,
                     format.calls.close);
}

inline std::string write_reasoning(const Turn& turn) {
  if (turn.slip != Slip::Sketch) return turn.reasoning;
  return turn.reasoning + (turn.reasoning.empty() ? "" : "\n") + quoted_call(*turn.format) + " No.";
}

/// Takes away the token that ends a text, if one does.
inline void drop_closer(std::string& text, const Format& format) {
  for (const std::string_view token : format.tokens) {
    const std::size_t at = text.rfind(token);
    if (at != npos && at + token.size() == text.size()) return text.resize(at);
  }
}

inline std::vector<Stretch> write_stretches(const Turn& turn) {
  const Format& format = *turn.format;
  std::vector<Stretch> stretches;
  const auto add = [&](Channel channel, std::string_view text) {
    stretches.push_back({channel, std::string(text), channel == Channel::Hidden ? npos : 0});
  };
  if (turn.thinking == Thinking::Written || turn.slip == Slip::RepeatedHeader)
    add(Channel::Hidden, opening(format.thinking.open, turn));
  if (turn.thinking >= Thinking::Written) {
    add(Channel::Reasoning, write_reasoning(turn));
    if (!turn.calls_in_thinking()) add(Channel::Hidden, format.thinking.close);
  }
  if (!turn.answer.empty() || turn.calls.empty()) {
    add(Channel::Hidden, format.answer.open);
    add(Channel::Answer, turn.answer);
    add(Channel::Hidden, format.answer.close);
  }
  if (!turn.calls.empty()) {
    add(Channel::Hidden,
        opening(calls_opener(format, !turn.answer.empty() || turn.calls_in_thinking()), turn));
    for (std::size_t index = 0; index < turn.calls.size(); ++index) {
      if (index != 0) add(Channel::Hidden, format.calls.separator);
      stretches.push_back(write_call(turn, index));
    }
    if (!format.calls.close.empty()) add(Channel::Hidden, format.calls.close);
    if (turn.slip == Slip::NoCloser) drop_closer(stretches.back().text, format);
    if (turn.calls_in_thinking() && turn.slip == Slip::LateThinkingEnd)
      add(Channel::Hidden, format.thinking.close);
    add(Channel::Answer, turn.after_calls);
  }
  add(Channel::Hidden, format.end);
  return stretches;
}

/// What stands at an offset of a text: one of the format's tokens, or else a character.
inline std::string_view unit_at(std::string_view text, std::size_t at, const Format& format) {
  text.remove_prefix(at);
  for (const std::string_view token : format.tokens) {
    if (tokenstop::detail::begins_with(text, token)) return token;
  }
  const std::size_t length = tokenstop::detail::first_sequence(text).length;
  assert(length != 0);
  return text.substr(0, length);
}

/// A turn as text, up to its cap.
struct WrittenTurn {
  explicit WrittenTurn(const Turn& turn) : prompt(turn.format->prompt) {
    const Pair& thinking = turn.format->thinking;
    if (turn.thinking == Thinking::OpenedInPrompt) prompt += thinking.open;
    if (turn.thinking == Thinking::ClosedInPrompt) prompt.append(thinking.open) += thinking.close;
    for (Stretch& stretch : write_stretches(turn)) {
      const std::size_t end = end_in(stretch, turn);
      is_cut = end != npos;
      if (stretch.channel == Channel::ToolCall) {
        ends_in_call = end < stretch.text.size();
        ends_in_arguments = end < stretch.arguments_end;
        whole_calls += ends_in_call ? 0U : 1U;
      }
      if (is_cut) stretch.text.resize(end);
      text += stretch.text;
      stretches.push_back(std::move(stretch));
      if (is_cut) break;
    }
    if (!turn.damaged.empty()) text = turn.damaged;
  }

  std::string prompt;
  std::string text;
  std::vector<Stretch> stretches;
  std::size_t whole_calls = 0;
  bool is_cut = false;
  bool ends_in_call = false;
  bool ends_in_arguments = false;

 private:
  /// The first place in the stretch, at or past the cap, where the turn may end.
  std::size_t end_in(const Stretch& stretch, const Turn& turn) const {
    for (std::size_t at = 0;; at += unit_at(stretch.text, at, *turn.format).size()) {
      const bool ends_mention = stretch.text[at] == '`';  // without which it would be a marker
      if (at >= stretch.first_cap && text.size() + at >= turn.cap && !ends_mention) return at;
      if (at == stretch.text.size()) return npos;
    }
  }
};

}  // namespace tokenstop::testing::detail::turns
