#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "reason.hpp"
#include "span.hpp"

namespace tokenstop {

/// The default payload. It is never stored, and `payloads` stays empty.
struct NoPayload {};

namespace detail {

template <class Payload>
inline constexpr bool has_payload = !std::is_same_v<Payload, NoPayload>;

}  // namespace detail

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

  /// True if there is nothing to tell the client.
  bool empty() const noexcept { return text.empty() && tokens.empty() && !reason; }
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

  /// The figure for `completion_tokens`.
  std::size_t emitted() const noexcept { return tokens.size(); }

  /// The first copies the delta's payloads, and the second moves them.
  void append(const Delta<Token, Payload>& delta) {
    for (const Payload& payload : delta.payloads) payloads.push_back(payload);
    append_all_but_payloads(delta);
  }
  void append(Delta<Token, Payload>&& delta) {
    for (Payload& payload : delta.payloads) payloads.push_back(std::move(payload));
    append_all_but_payloads(delta);
  }

 private:
  void append_all_but_payloads(const Delta<Token, Payload>& delta) {
    text += delta.text;
    tokens.insert(tokens.end(), delta.tokens.begin(), delta.tokens.end());
    sampled = delta.sampled;
    if (!delta.reason) return;
    reason = delta.reason;
    stop_string = delta.stop_string;
    stop_tokens.assign(delta.stop_tokens.begin(), delta.stop_tokens.end());
  }
};

}  // namespace tokenstop
