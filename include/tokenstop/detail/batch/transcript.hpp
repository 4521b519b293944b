#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "../../delta.hpp"
#include "../stream/held_output.hpp"
#include "../support/append_text.hpp"
#include "../support/emit_buffer.hpp"

namespace tokenstop::detail {

/// All that a row of a batch has released, and how much of it the callback has been given.
template <class Token, class Payload>
class Transcript {
 public:
  TOKENSTOP_DETAIL_INLINE void record(const Delta<Token, Payload>& delta) {
    append_text(text_, delta.text);
    for (const Token id : delta.tokens) tokens_.push(id);
    if constexpr (has_payload<Payload>) {
      for (Payload& payload : delta.payloads) payloads_.push(std::move(payload));
    }
  }

  bool has_news() const noexcept {
    return text_.size() > text_told_ || tokens_.size() > tokens_told_;
  }

  /// Fills in what was recorded since the last time.
  TOKENSTOP_DETAIL_INLINE void tell_news(Delta<Token, Payload>& delta) noexcept {
    view(std::exchange(text_told_, text_.size()), std::exchange(tokens_told_, tokens_.size()),
         delta);
  }

  void tell_all(Delta<Token, Payload>& delta) const noexcept { view(0, 0, delta); }

 private:
  void view(std::size_t first_byte, std::size_t first_token,
            Delta<Token, Payload>& delta) const noexcept {
    const std::size_t count = tokens_.size() - first_token;
    delta.text = {text_.held().data() + first_byte, text_.size() - first_byte};
    delta.tokens = {tokens_.held().data() + first_token, count};
    if constexpr (has_payload<Payload>) {
      delta.payloads = {payloads_.held().data() + first_token, count};
    }
  }

  EmitBuffer<char> text_;
  EmitBuffer<Token> tokens_;
  PayloadBuffer<Payload> payloads_;
  std::size_t text_told_ = 0;
  std::size_t tokens_told_ = 0;
};

}  // namespace tokenstop::detail
