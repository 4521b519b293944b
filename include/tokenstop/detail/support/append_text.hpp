#pragma once

#include <string_view>

#include "compiler.hpp"
#include "emit_buffer.hpp"
#include "word.hpp"

namespace tokenstop::detail {

/// EmitBuffer::append, for text that is usually one piece.
TOKENSTOP_DETAIL_INLINE void append_text(EmitBuffer<char>& buffer, std::string_view text) {
  if (!fits_a_word(text)) return buffer.append(text.data(), text.size());
  store_word(load_word(text), buffer.room(word_size));
  buffer.commit(text.size());
}

}  // namespace tokenstop::detail
