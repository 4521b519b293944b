#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tokenstop::detail {

/// As JSON's \uXXXX, or a pair of those.
inline void append_unicode_escape(std::string& json, std::uint32_t code) {
  if (code > 0xFFFF) {
    append_unicode_escape(json, 0xD800 + (code - 0x10000) / 1024);
    return append_unicode_escape(json, 0xDC00 + code % 1024);
  }
  json += "\\u";
  for (const unsigned shift : {12U, 8U, 4U, 0U}) json += "0123456789abcdef"[code >> shift & 15U];
}

/// Adds text to a JSON string that is open. A library would want all of the string at once.
inline void append_escaped(std::string& json, std::string_view text) {
  for (const char byte : text) {
    if (byte == '"' || byte == '\\' || byte == '\n') {
      json += '\\';
      json += byte == '\n' ? 'n' : byte;
    } else if (static_cast<unsigned char>(byte) < ' ') {
      append_unicode_escape(json, static_cast<unsigned char>(byte));
    } else {
      json += byte;
    }
  }
}

inline void append_key(std::string& json, std::string_view key) {
  json += '"';
  append_escaped(json, key);
  json += "\":";
}

}  // namespace tokenstop::detail
