#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

#include "compiler.hpp"
#include "emit_buffer.hpp"

namespace tokenstop::detail {

/// EmitBuffer::append for a piece or two. memcpy branches on the length, which no processor can
/// predict for pieces; sixteen probes that spread over the text and may coincide do not.
TOKENSTOP_DETAIL_INLINE void append_text(EmitBuffer<char>& buffer, std::string_view text) {
  const std::size_t size = text.size();
  if (size == 0) return;
  char* const out = buffer.room(size);
  if (size <= 16) {
#pragma GCC unroll 16
    for (std::size_t probe = 0; probe < 16; ++probe)
      out[probe * size / 16] = text[probe * size / 16];
  } else {
    std::memcpy(out, text.data(), size);
  }
  buffer.commit(size);
}

}  // namespace tokenstop::detail
