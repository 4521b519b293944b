#pragma once

// What the writers share.

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "../../reason.hpp"
#include "../message/message_builder.hpp"

namespace tokenstop::detail {

/// In ASCII, since some clients end a line at U+2028, and a terminal obeys U+009B. A logprob's
/// token may be half a character, which becomes U+FFFD.
inline std::string to_wire(const nlohmann::json& json) {
  return json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

inline std::string random_response_id() { return random_call_id() + random_call_id(); }

/// What to tell the client of a row whose ending neither API has a word for.
inline std::optional<std::string_view> failure_of(std::optional<Reason> reason,
                                                  std::string_view message) {
  if (reason != Reason::Cancelled && reason != Reason::Error) return std::nullopt;
  if (!message.empty()) return message;
  return reason == Reason::Cancelled ? "the response was cancelled" : "the response failed";
}

}  // namespace tokenstop::detail
