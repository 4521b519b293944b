#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "../message/message_reader.hpp"
#include "../request/chat_request.hpp"
#include "detail/feed.hpp"

namespace tokenstop {

namespace detail {

template <class Output>
Expected<Message> parse_turn(const Checkpoint<>& model, Output output, TurnStart turn,
                             Tools tools) {
  Rules<> rules = model.rules();
  rules.max_tokens.reset();
  const auto request =
      ChatRequest<>::try_build(std::move(rules), model, std::move(tools), turn, Limits::most());
  if (!request) return request.error();
  Feed feed(model, request.value().rules, !turn.prefill.empty());
  if (const auto error = feed.check(output)) return *error;
  feed.offer(output);
  MessageReader reader(request.value(), CallDelivery::Whole);
  reader.read(feed.finish(Reason::Stop));
  return reader.message();
}

}  // namespace detail

/// Reads a whole turn, from the text or the ids that the model wrote after a prompt. It ends at the
/// first EOS, if there is one. With no tools, it has no calls; `Tools::any()` takes any.
inline Expected<Message> parse(const Checkpoint<>& model, std::string_view output, TurnStart prompt,
                               Tools tools = {}) {
  return detail::parse_turn(model, output, prompt, std::move(tools));
}
inline Expected<Message> parse(const Checkpoint<>& model, Span<const std::int32_t> output,
                               TurnStart prompt, Tools tools = {}) {
  return detail::parse_turn(model, output, prompt, std::move(tools));
}

}  // namespace tokenstop
