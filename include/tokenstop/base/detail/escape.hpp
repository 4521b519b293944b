#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "utf8.hpp"

namespace tokenstop::detail {

/// C0 controls, DEL and C1 controls: all that a terminal may act on. `character` is one whole one.
inline bool is_control(std::string_view character) noexcept {
  const unsigned lead = static_cast<unsigned char>(character[0]);
  return lead < 0x20 || lead == 0x7F ||
         (lead == 0xC2 && static_cast<unsigned char>(character[1]) < 0xA0);
}

/// Text that is safe to print: control characters, bytes that are not UTF-8 and each of `also` are
/// spelled out with a backslash.
inline std::string escape(std::string_view text, std::string_view also = {}) {
  std::string escaped;
  while (!text.empty()) {
    const auto [length, complete] = first_sequence(text);
    const std::string_view bytes = text.substr(0, (std::max<std::size_t>)(length, 1));
    text.remove_prefix(bytes.size());
    if (complete && !is_control(bytes)) {
      if (also.find(bytes) != std::string_view::npos) escaped += '\\';
      escaped += bytes;
    } else if (const auto named = std::string_view("\n\r\t").find(bytes[0]); named < 3) {
      escaped += {'\\', "nrt"[named]};
    } else {
      constexpr std::string_view hex = "0123456789abcdef";
      for (const char byte : bytes) {
        const unsigned value = static_cast<unsigned char>(byte);
        escaped += {'\\', 'x', hex[value / 16], hex[value % 16]};
      }
    }
  }
  return escaped;
}

/// At most `length` bytes, ending between characters, and a mark if there were more.
inline std::string cut_short(std::string_view text, std::size_t length) {
  if (text.size() <= length) return std::string(text);
  while (length != 0 && is_continuation(text[length])) --length;
  return std::string(text.substr(0, length)) + "...";
}

inline std::string quote(std::string_view text) { return '"' + escape(text, "\"\\") + '"'; }

}  // namespace tokenstop::detail
