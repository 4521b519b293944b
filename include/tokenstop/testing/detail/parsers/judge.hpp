#pragma once

#include <nlohmann/json.hpp>

#include <set>

#include "../../parser_profile.hpp"
#include "../../parser_trial.hpp"
#include "../turns/generator.hpp"

// A parser's message, against the turn that was written or against another run's.
namespace tokenstop::testing::detail::turns {

using Verdict = std::optional<Fault>;
using tokenstop::detail::trim;

/// The integers that a JSON text has and 64 bits may not hold, as the library rounds them.
inline std::multiset<std::string> long_integers_in(std::string_view text) {
  std::multiset<std::string> integers;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_in_string && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      is_in_string = !is_in_string;
    } else if (!is_in_string && tokenstop::detail::is_digit(text[at])) {
      const auto number = text.substr(at, text.find_first_not_of("0123456789.eE+-", at) - at);
      if (number.size() > 18 && number.find_first_of(".eE") == npos) integers.emplace(number);
      at += number.size() - 1;
    }
  }
  return integers;
}

/// A call's arguments, as a client reads them.
struct ReadArguments {
  explicit ReadArguments(std::string_view text) : long_integers(long_integers_in(text)) {
    // The library passes over a byte order mark and ends at a NUL, as other clients do not.
    if (trim(text).substr(0, 1) != "{" || contains(text, '\0')) return;
    int deepest = 0;
    const auto measure = [&](int depth, nlohmann::json::parse_event_t event, auto&) {
      keys += event == nlohmann::json::parse_event_t::key ? 1U : 0U;
      deepest = (std::max)(deepest, depth);
      return true;
    };
    value = nlohmann::json::parse(text, measure, /*allow_exceptions=*/false);
    if (deepest > 64) value = nullptr;  // comparing recurses, and no turn nests so deep
  }

  explicit operator bool() const { return value.is_object(); }

  nlohmann::json value;
  std::multiset<std::string> long_integers;
  std::size_t keys = 0;  // as written, so one that comes twice shows
};

inline bool has_wrong_type(const nlohmann::json& meant, const nlohmann::json& got) {
  if (meant.type() != got.type()) return !meant.is_number_integer() || !got.is_number_integer();
  if (!meant.is_structured() || meant.size() != got.size()) return false;
  for (auto ours = meant.begin(), theirs = got.begin(); ours != meant.end(); ++ours, ++theirs) {
    if (meant.is_object() && ours.key() != theirs.key()) return false;
    if (has_wrong_type(*ours, *theirs)) return true;
  }
  return false;
}

/// Keys may come in any order, and a fraction in any spelling.
inline Verdict compare(const ReadArguments& meant, const ReadArguments& got) {
  if (has_wrong_type(meant.value, got.value)) return Fault::WrongType;
  if (meant.value != got.value || meant.keys != got.keys ||
      meant.long_integers != got.long_integers)
    return Fault::WrongArguments;
  return {};
}

/// Of a call that was cut, a stream cannot take back what it has sent, but it must add nothing.
inline Verdict judge_calls(const Turn& turn, const WrittenTurn& written,
                           const std::vector<ParsedCall>& calls) {
  if (calls.size() < written.whole_calls) return Fault::MissingCall;
  if (calls.size() > written.whole_calls + (written.ends_in_call ? 1 : 0)) return Fault::ExtraCall;
  for (std::size_t index = 0; index < calls.size(); ++index) {
    const bool is_whole = index < written.whole_calls;
    const ReadArguments arguments(calls[index].arguments);
    if (!is_whole && !arguments) break;
    if (calls[index].name != turn.calls[index].name) return Fault::WrongName;
    if (!arguments) return Fault::InvalidArguments;
    const ReadArguments meant(spell(turn.calls[index].arguments, spaced_json));
    if (const Verdict verdict = compare(meant, arguments))
      return !is_whole && written.ends_in_arguments ? Fault::CompletedCutCall : verdict;
  }
  return {};
}

/// The text of the stretches on a channel, or on all the others.
inline std::string text_on(const WrittenTurn& written, Channel channel, bool others = false) {
  std::string text;
  for (const Stretch& stretch : written.stretches) {
    if ((stretch.channel == channel) != others) text += stretch.text;
  }
  return text;
}

/// Formats put blanks round their markers, and a parser is free to keep those.
inline bool is_right(std::string_view got, const WrittenTurn& written, Channel channel,
                     bool trims_blanks) {
  for (const Stretch& stretch : written.stretches) {
    if (stretch.channel != channel) continue;
    const std::string_view own = trims_blanks ? trim(stretch.text) : stretch.text;
    const std::size_t at = got.find(own);
    if (at == npos || !trim(got.substr(0, at)).empty()) return false;
    got.remove_prefix(at + own.size());
  }
  return trim(got).empty();
}

/// Whether one channel lacks text, though the two together have it all.
inline bool has_moved(const WrittenTurn& written, const ParsedMessage& message) {
  const std::string reasoning = without_blanks(text_on(written, Channel::Reasoning));
  const std::string answer = without_blanks(text_on(written, Channel::Answer));
  return is_subsequence(reasoning + answer, message.reasoning + message.answer) &&
         !(is_subsequence(reasoning, message.reasoning) && is_subsequence(answer, message.answer));
}

inline Verdict judge_text(const WrittenTurn& written, const ParsedMessage& message, Channel channel,
                          bool trims_blanks) {
  const bool is_answer = channel == Channel::Answer;
  const Channel other = is_answer ? Channel::Reasoning : Channel::Answer;
  const std::string& text = is_answer ? message.answer : message.reasoning;
  if (is_right(text, written, channel, trims_blanks)) return {};

  const std::string got = without_blanks(text);
  const std::string meant = without_blanks(text_on(written, channel));
  if (got == meant) return Fault::WrongBlanks;
  if (has_moved(written, message)) return Fault::WrongChannel;
  if (is_subsequence(got, meant)) return Fault::TextLost;
  if (is_subsequence(got, text_on(written, other, true))) return Fault::MarkerLeaked;
  return is_subsequence(got, written.text) ? Fault::WrongChannel : Fault::TextAdded;
}

inline bool is_same_call(const ParsedCall& one, const ParsedCall& other) {
  const ReadArguments left(one.arguments);
  const ReadArguments right(other.arguments);
  return one.name == other.name &&
         (left && right ? !compare(left, right) : one.arguments == other.arguments);
}

inline std::vector<ParsedCall> calls_of(const Turn& turn) {
  std::vector<ParsedCall> calls;
  calls.reserve(turn.calls.size());
  for (const Call& call : turn.calls)
    calls.push_back({call.name, spell(call.arguments, spaced_json)});
  return calls;
}

/// A client can run only a call to an offered tool, whose arguments are an object.
inline std::vector<ParsedCall> runnable(std::vector<ParsedCall> calls) {
  const auto is_harmless = [](const ParsedCall& call) {
    return !contains(tool_names, call.name) || !ReadArguments(call.arguments);
  };
  calls.erase(std::remove_if(calls.begin(), calls.end(), is_harmless), calls.end());
  return calls;
}

/// A parser may give a damaged turn back as text, but must not make up a call from it.
inline Verdict judge_damaged(const Turn& turn, const ParsedMessage& message) {
  if (!turn.kept.empty()) {
    std::string all = message.reasoning + message.answer;
    for (const ParsedCall& call : message.calls) all += call.name + call.arguments;
    return all.find(turn.kept) == npos ? Verdict(Fault::TextLost) : std::nullopt;
  }
  std::vector<ParsedCall> made = calls_of(turn);
  for (const ParsedCall& call : runnable(message.calls)) {
    const auto is_namesake = [&](const ParsedCall& other) { return other.name == call.name; };
    const auto meant = std::find_if(made.begin(), made.end(), is_namesake);
    if (meant == made.end()) return Fault::ExtraCall;
    if (!is_same_call(*meant, call)) return Fault::WrongArguments;
    made.erase(meant);
  }
  return {};
}

/// `fault` if two messages of one turn differ by more than blanks.
inline Verdict compare(const ParsedMessage& one, const ParsedMessage& other, bool is_cut,
                       Fault fault) {
  const std::size_t count = (std::max)(one.calls.size(), other.calls.size());
  for (std::size_t index = 0; index + (is_cut ? 1 : 0) < count; ++index) {
    if (index == one.calls.size() || index == other.calls.size()) return fault;
    if (!is_same_call(one.calls[index], other.calls[index])) return fault;
  }
  if (one.reasoning == other.reasoning && one.answer == other.answer) return {};
  const bool is_alike = without_blanks(one.reasoning) == without_blanks(other.reasoning) &&
                        without_blanks(one.answer) == without_blanks(other.answer);
  return is_alike ? Fault::WrongBlanks : fault;
}

}  // namespace tokenstop::testing::detail::turns
