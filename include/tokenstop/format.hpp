#pragma once

/// fmt formatters for Reason, Channel, Error, and the deltas, results and parts. Text is escaped,
/// so a model cannot send control sequences to a terminal or break a line of a log.

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "base/detail/escape.hpp"
#include "base/error.hpp"
#include "batch/row_delta.hpp"
#include "stream/delta.hpp"
#include "stream/reason.hpp"

namespace tokenstop {

/// Text that is safe to print: control characters and broken UTF-8 are spelled with a backslash.
inline std::string escape(std::string_view text) { return detail::escape(text); }

/// The same, as a string literal.
inline std::string quote(std::string_view text) { return detail::quote(text); }

}  // namespace tokenstop

namespace tokenstop::detail {

template <class Numbers>
std::string bracketed(const Numbers& numbers) {
  std::string text;
  for (const auto number : numbers) text += fmt::format("{}{}", text.empty() ? "" : ", ", +number);
  return '[' + text + ']';
}

template <class AnyPart>
std::string describe_part(const AnyPart& part) {
  return fmt::format("{} {} {}{}", channel_name(part.channel), part.index, quote(part.text),
                     part.closed ? " closed" : "");
}

/// Payloads are left out, as their type may not be printable.
template <class Output>
std::string describe_output(const Output& output) {
  std::string text = quote(output.text) + ' ' + bracketed(output.tokens);
  for (const auto& part : output.parts) text += " (" + describe_part(part) + ')';
  if (!output.reason) return text;
  text += fmt::format(", ended by {}", name(*output.reason));
  if (!output.stop_string.empty()) text += ' ' + quote(output.stop_string);
  if (!output.stop_tokens.empty()) text += ' ' + bracketed(output.stop_tokens);
  return text + fmt::format(" at token {}", output.sampled);
}

template <class Output>
std::string describe_row(const Output& output) {
  return fmt::format("row {}: {}{}{}", output.id, describe_output(output),
                     output.message.empty() ? "" : ": ", escape(output.message));
}

inline std::string describe_reason(const Reason& reason) { return std::string(name(reason)); }
inline std::string describe_channel(const Channel& channel) {
  return std::string(channel_name(channel));
}
inline std::string describe_error(const Error& error) { return escape(error.what()); }

/// Formats as a string does, so width and alignment work.
template <class T, std::string (*Describe)(const T&)>
struct FormatAsText : fmt::formatter<fmt::string_view> {
  template <class Context>
  auto format(const T& value, Context& context) const {
    return fmt::formatter<fmt::string_view>::format(Describe(value), context);
  }
};

template <class T>
using FormatPart = FormatAsText<T, describe_part<T>>;
template <class T>
using FormatOutput = FormatAsText<T, describe_output<T>>;
template <class T>
using FormatRow = FormatAsText<T, describe_row<T>>;

}  // namespace tokenstop::detail

template <>
struct fmt::formatter<tokenstop::Reason>
    : tokenstop::detail::FormatAsText<tokenstop::Reason, tokenstop::detail::describe_reason> {};

template <>
struct fmt::formatter<tokenstop::Channel>
    : tokenstop::detail::FormatAsText<tokenstop::Channel, tokenstop::detail::describe_channel> {};

template <>
struct fmt::formatter<tokenstop::Part> : tokenstop::detail::FormatPart<tokenstop::Part> {};

template <>
struct fmt::formatter<tokenstop::PartDelta> : tokenstop::detail::FormatPart<tokenstop::PartDelta> {
};

template <>
struct fmt::formatter<tokenstop::Error>
    : tokenstop::detail::FormatAsText<tokenstop::Error, tokenstop::detail::describe_error> {};

template <class Token, class Payload>
struct fmt::formatter<tokenstop::Delta<Token, Payload>>
    : tokenstop::detail::FormatOutput<tokenstop::Delta<Token, Payload>> {};

template <class Token, class Payload>
struct fmt::formatter<tokenstop::Result<Token, Payload>>
    : tokenstop::detail::FormatOutput<tokenstop::Result<Token, Payload>> {};

template <class Token, class Payload>
struct fmt::formatter<tokenstop::RowDelta<Token, Payload>>
    : tokenstop::detail::FormatRow<tokenstop::RowDelta<Token, Payload>> {};

template <class Token, class Payload>
struct fmt::formatter<tokenstop::RowResult<Token, Payload>>
    : tokenstop::detail::FormatRow<tokenstop::RowResult<Token, Payload>> {};
