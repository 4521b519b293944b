#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/span.hpp"
#include "channel.hpp"
#include "reason.hpp"

namespace tokenstop {

/// The default payload. It is never stored, and `payloads` stays empty.
struct NoPayload {};

namespace detail {

template <class Payload>
inline constexpr bool has_payload = !std::is_same_v<Payload, NoPayload>;

}  // namespace detail

/// What one call adds to a Part: text, its closing, or both. Its views die with the Delta's.
struct PartDelta {
  Channel channel = Channel::Answer;
  std::string_view section;
  std::string_view text;
  std::size_t index = 0;
  bool closed = false;
};

/// A marker that was read. Its views are into the markup.
struct MarkerDelta {
  std::string_view text;   ///< as the markup spells it; empty for a header's `otherwise`
  std::string_view to;     ///< the section that it leads to
  std::size_t offset = 0;  ///< where it begins in the delta's text
  std::size_t length = 0;  ///< its bytes there, and in later deltas; 0 if it is hidden
};

/// A run of what the model wrote. A row's segments, end to end, are all of it byte for byte, hidden
/// tokens too, which is what a reader of calls needs. Its view dies with the Delta's.
struct Segment {
  enum Kind : std::uint8_t {
    Text,          ///< the section's own
    Skipped,       ///< a marker, or blanks that are in no part
    HiddenInText,  ///< a hidden token that the delta's text has, as a call's punctuation
    Hidden,        ///< one that it does not, or what of a marker it lacks
    Border,        ///< it has no text: a marker that leads to the section begins here
  };

  Kind kind = Text;
  std::uint16_t section = 0;  ///< the index in `Markup::sections()`
  std::uint32_t markup = 0;   ///< a hash of those sections
  std::string_view text;
};

/// The text of one visit to a section of the markup: a block of reasoning, an answer or a tool
/// call.
struct Part {
  Channel channel = Channel::Answer;  ///< never Hidden
  std::string section;
  std::string text;       ///< without the markers, or the line breaks after the opening one
  std::size_t index = 0;  ///< from 0 in the row
  bool closed = false;    ///< a marker ended it; the row's end ends a part too
};

/// What one call releases. Its views die with the next call that changes or moves the stream.
template <class Token = std::int32_t, class Payload = NoPayload>
struct Delta {
  std::string_view text;  ///< valid UTF-8, unless the rules ask for `raw_bytes`
  Span<const Token> tokens;
  Span<Payload> payloads;         ///< one per token; yours to move from
  std::size_t consumed = 0;       ///< how many of this step's tokens were taken
  std::size_t sampled = 0;        ///< how many the row has taken in all
  std::optional<Reason> reason;   ///< set in exactly one delta of a row: its last
  std::string_view stop_string;   ///< the stop, with Reason::StopString
  Span<const Token> stop_tokens;  ///< the sequence, with Reason::StopTokens; the id, with Eos

  // These need a markup.
  Span<const PartDelta> parts = {};   ///< one for each part that gained text or was closed
  Span<const Channel> channels = {};  ///< one per token
  std::size_t reasoning_tokens = 0;   ///< how many of `sampled` were taken while reasoning
  bool has_tool_call = false;         ///< this delta or an earlier one has a ToolCall part
  Span<const MarkerDelta> markers = {};
  Span<const Segment> segments = {};

  /// True if there is nothing to tell the client.
  bool empty() const noexcept {
    return text.empty() && tokens.empty() && parts.empty() && markers.empty() && segments.empty() &&
           !reason;
  }

  /// Empty until the row has ended, and for Cancelled and Error, which neither API has a word for.
  /// These take any ToolCall part for a call; only a Message knows that it is one.
  std::string_view openai_finish_reason() const noexcept {
    return detail::names_of(reason, has_tool_call).openai;
  }
  std::string_view anthropic_stop_reason() const noexcept {
    return detail::names_of(reason, has_tool_call).anthropic;
  }
};

/// A row's deltas, joined.
template <class Token = std::int32_t, class Payload = NoPayload>
struct Result {
  std::string text;
  std::vector<Token> tokens;
  std::vector<Payload> payloads;
  std::size_t sampled = 0;  ///< tokens taken from the model, a withheld EOS or stop included
  std::optional<Reason> reason;
  std::string stop_string;
  std::vector<Token> stop_tokens;
  std::vector<Part> parts = {};
  std::vector<Channel> channels = {};
  std::size_t reasoning_tokens = 0;
  bool has_tool_call = false;

  /// Tokens that the result keeps.
  std::size_t emitted() const noexcept { return tokens.size(); }

  /// Empty until the row has ended, and for Cancelled and Error, which neither API has a word for.
  /// These take any ToolCall part for a call; only a Message knows that it is one.
  std::string_view openai_finish_reason() const noexcept {
    return detail::names_of(reason, has_tool_call).openai;
  }
  std::string_view anthropic_stop_reason() const noexcept {
    return detail::names_of(reason, has_tool_call).anthropic;
  }

  /// The first copies the delta's payloads, and the second moves them.
  void append(const Delta<Token, Payload>& delta) {
    append_all_but_payloads(delta);
    for (const Payload& payload : delta.payloads) payloads.push_back(payload);
  }
  void append(Delta<Token, Payload>&& delta) {
    append_all_but_payloads(delta);
    for (Payload& payload : delta.payloads) payloads.push_back(std::move(payload));
  }

 private:
  void append_all_but_payloads(const Delta<Token, Payload>& delta) {
    text += delta.text;
    tokens.insert(tokens.end(), delta.tokens.begin(), delta.tokens.end());
    channels.insert(channels.end(), delta.channels.begin(), delta.channels.end());
    for (const PartDelta& part : delta.parts) append_part(part);
    sampled = delta.sampled;
    reasoning_tokens = delta.reasoning_tokens;
    has_tool_call = delta.has_tool_call;
    if (!delta.reason) return;
    reason = delta.reason;
    stop_string = delta.stop_string;
    stop_tokens.assign(delta.stop_tokens.begin(), delta.stop_tokens.end());
  }

  void append_part(const PartDelta& part) {
    if (parts.empty() || parts.back().index != part.index) {
      parts.push_back({part.channel, std::string(part.section), {}, part.index, false});
    }
    parts.back().text += part.text;
    parts.back().closed = part.closed;
  }
};

}  // namespace tokenstop
