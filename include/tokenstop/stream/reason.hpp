#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "../base/error.hpp"

namespace tokenstop {

/// Why a row ended. When several rules apply to one token, the first in this list is the reason.
enum class Reason : std::uint8_t {
  Eos,
  StopTokens,
  StopString,
  Repetition,
  Length,  ///< `max_tokens` is used up
  Cancelled,
  Error,
  Stop,         ///< the engine says that the answer is whole, as when a grammar is complete
  ContextFull,  ///< the engine's context is used up
};

namespace detail {

struct ReasonNames {
  std::string_view own, openai, anthropic;
};

constexpr ReasonNames names_of(Reason reason) noexcept {
  switch (reason) {
    case Reason::Eos: return {"eos", "stop", "end_turn"};
    // Anthropic's "stop_sequence" promises a string, and a sequence of ids has none.
    case Reason::StopTokens: return {"stop_tokens", "stop", "end_turn"};
    case Reason::StopString: return {"stop_string", "stop", "stop_sequence"};
    case Reason::Repetition: return {"repetition", "length", "max_tokens"};
    case Reason::Length: return {"length", "length", "max_tokens"};
    case Reason::Cancelled: return {"cancelled", {}, {}};
    case Reason::Stop: return {"stop", "stop", "end_turn"};
    case Reason::ContextFull: return {"context_full", "length", "model_context_window_exceeded"};
    case Reason::Error: break;
  }
  return {"error", {}, {}};
}

/// As above, for a row of which more is known than its reason. All are empty until it has ended.
constexpr ReasonNames names_of(std::optional<Reason> reason, bool has_tool_call) noexcept {
  if (!reason) return {};
  const ReasonNames names = names_of(*reason);
  if (has_tool_call && names.openai == "stop") return {names.own, "tool_calls", "tool_use"};
  return names;
}

/// Whether the row was ended before the model had finished.
constexpr bool is_cut(Reason reason) noexcept { return names_of(reason).openai != "stop"; }

/// The other reasons name a stop or a repetition, which only the rules can find.
constexpr bool is_callers_reason(Reason reason) noexcept {
  return reason == Reason::Length || reason == Reason::Cancelled || reason == Reason::Error ||
         reason == Reason::Stop || reason == Reason::ContextFull;
}

inline void require_callers_reason(const char* operation, Reason reason) {
  if (is_callers_reason(reason)) return;
  raise(Error(std::string(operation) +
              ": the reason must be stop, context_full, length, cancelled or error, not " +
              std::string(names_of(reason).own)));
}

}  // namespace detail

/// The enumerator in snake case: "eos", "stop_tokens", "context_full" and so on.
constexpr std::string_view name(Reason reason) noexcept { return detail::names_of(reason).own; }

}  // namespace tokenstop
