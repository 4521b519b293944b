#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "error.hpp"

namespace tokenstop {

/// Why a row ended. When several rules apply to one token, the first in this list is the reason.
enum class Reason : std::uint8_t {
  Eos,
  StopTokens,
  StopString,
  Repetition,
  Length,  ///< `max_tokens`, or the engine's context, is used up
  Cancelled,
  Error,
};

namespace detail {

struct ReasonNames {
  std::string_view own, openai, anthropic;
};

constexpr ReasonNames names_of(Reason reason) noexcept {
  switch (reason) {
    case Reason::Eos: return {"eos", "stop", "end_turn"};
    case Reason::StopTokens: return {"stop_tokens", "stop", "stop_sequence"};
    case Reason::StopString: return {"stop_string", "stop", "stop_sequence"};
    case Reason::Repetition: return {"repetition", "length", "max_tokens"};
    case Reason::Length: return {"length", "length", "max_tokens"};
    case Reason::Cancelled: return {"cancelled", {}, {}};
    case Reason::Error: break;
  }
  return {"error", {}, {}};
}

/// The other reasons name a stop or a repetition, which only the rules can find.
constexpr bool is_callers_reason(Reason reason) noexcept {
  return reason == Reason::Length || reason == Reason::Cancelled || reason == Reason::Error;
}

inline void require_callers_reason(const char* operation, Reason reason) {
  if (is_callers_reason(reason)) return;
  raise(Error(std::string(operation) + ": the reason must be length, cancelled or error, not " +
              std::string(names_of(reason).own)));
}

}  // namespace detail

/// "eos", "stop_tokens", "stop_string", "repetition", "length", "cancelled" or "error".
constexpr std::string_view name(Reason reason) noexcept { return detail::names_of(reason).own; }

/// OpenAI's `finish_reason`. Repetition gives "length", as the answer was cut short. Cancelled and
/// Error give an empty view: the API has no such ending, so send null or an error.
constexpr std::string_view openai_finish_reason(Reason reason) noexcept {
  return detail::names_of(reason).openai;
}

/// Anthropic's `stop_reason`. Repetition gives "max_tokens"; Cancelled and Error an empty view.
constexpr std::string_view anthropic_stop_reason(Reason reason) noexcept {
  return detail::names_of(reason).anthropic;
}

}  // namespace tokenstop
