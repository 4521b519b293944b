#pragma once

#include <algorithm>
#include <cstddef>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "../../parser_profile.hpp"
#include "../../parser_trial.hpp"
#include "../turns/writer.hpp"
#include "read_json.hpp"

// A parser's message, against the turn that was written or against another run's.
namespace tokenstop::testing::detail::turns {

using Verdict = std::optional<ParserFault>;
using tokenstop::detail::trim;

inline std::string without_blanks(std::string text) {
  text.erase(std::remove_if(text.begin(), text.end(), tokenstop::detail::is_blank), text.end());
  return text;
}

/// Whether taking bytes out of `whole` can give `part`.
inline bool is_within(std::string_view part, std::string_view whole) {
  for (const char byte : whole) {
    if (!part.empty() && part[0] == byte) part.remove_prefix(1);
  }
  return part.empty();
}

inline double number_in(const Value& value) {
  std::istringstream text(value.text);
  text.imbue(std::locale::classic());
  double number = 0;
  text >> number;
  return number;
}

/// Keys may come in any order, and a fraction in any spelling.
inline Verdict compare(const Value& meant, const Value& got) {
  if (meant.type != got.type) return ParserFault::WrongType;
  const bool is_same =
      meant.type == Type::Number ? number_in(meant) == number_in(got) : meant.text == got.text;
  if (!is_same || meant.items.size() != got.items.size()) return ParserFault::WrongArguments;
  for (std::size_t index = 0; index < meant.items.size(); ++index) {
    const Value& item = meant.items[index];
    const auto has_key = [&](const Value& other) { return other.key == item.key; };
    const bool is_in_place = has_key(got.items[index]);
    const auto match = is_in_place ? iterator_at(got.items, index)
                                   : std::find_if(got.items.begin(), got.items.end(), has_key);
    if (match == got.items.end()) return ParserFault::WrongArguments;
    if (const Verdict verdict = compare(item, *match)) return verdict;
  }
  return {};
}

/// Of a call that was cut, a stream cannot take back what it has sent, but it must add nothing.
inline Verdict judge_calls(const Turn& turn, const WrittenTurn& written,
                           const std::vector<ParsedCall>& calls) {
  if (calls.size() < written.whole_calls) return ParserFault::MissingCall;
  if (calls.size() > written.whole_calls + (written.ends_in_call ? 1 : 0))
    return ParserFault::ExtraCall;
  for (std::size_t index = 0; index < calls.size(); ++index) {
    const bool is_whole = index < written.whole_calls;
    const std::optional<Value> arguments = JsonReader::read_object(calls[index].arguments);
    if (!is_whole && !arguments) break;
    if (calls[index].name != turn.calls[index].name) return ParserFault::WrongName;
    if (!arguments) return ParserFault::InvalidArguments;
    if (const Verdict verdict = compare(turn.calls[index].arguments, *arguments))
      return !is_whole && written.ends_in_arguments ? ParserFault::CompletedCutCall : verdict;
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
  return is_within(reasoning + answer, message.reasoning + message.answer) &&
         !(is_within(reasoning, message.reasoning) && is_within(answer, message.answer));
}

inline Verdict judge_text(const WrittenTurn& written, const ParsedMessage& message, Channel channel,
                          bool trims_blanks) {
  const bool is_answer = channel == Channel::Answer;
  const Channel other = is_answer ? Channel::Reasoning : Channel::Answer;
  const std::string& text = is_answer ? message.answer : message.reasoning;
  if (is_right(text, written, channel, trims_blanks)) return {};

  const std::string got = without_blanks(text);
  const std::string meant = without_blanks(text_on(written, channel));
  if (got == meant) return ParserFault::WrongBlanks;
  if (has_moved(written, message)) return ParserFault::WrongChannel;
  if (is_within(got, meant)) return ParserFault::LostText;
  if (is_within(got, text_on(written, other, true))) return ParserFault::LeakedMarker;
  return is_within(got, written.text) ? ParserFault::WrongChannel : ParserFault::WrongText;
}

inline bool is_same_call(const ParsedCall& one, const ParsedCall& other) {
  const std::optional<Value> left = JsonReader::read_object(one.arguments);
  const std::optional<Value> right = JsonReader::read_object(other.arguments);
  return one.name == other.name &&
         (left && right ? !compare(*left, *right) : one.arguments == other.arguments);
}

/// `fault` if two messages of one turn differ by more than blanks.
inline Verdict compare(const ParsedMessage& one, const ParsedMessage& other, bool is_cut,
                       ParserFault fault) {
  const std::size_t count = (std::max)(one.calls.size(), other.calls.size());
  for (std::size_t index = 0; index + (is_cut ? 1 : 0) < count; ++index) {
    if (index == one.calls.size() || index == other.calls.size()) return fault;
    if (!is_same_call(one.calls[index], other.calls[index])) return fault;
  }
  if (one.reasoning == other.reasoning && one.answer == other.answer) return {};
  const bool is_alike = without_blanks(one.reasoning) == without_blanks(other.reasoning) &&
                        without_blanks(one.answer) == without_blanks(other.answer);
  return is_alike ? ParserFault::WrongBlanks : fault;
}

}  // namespace tokenstop::testing::detail::turns
