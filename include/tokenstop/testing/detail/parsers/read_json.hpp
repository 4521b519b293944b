#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "../../../detail/support/text.hpp"
#include "../../../detail/support/utf8.hpp"
#include "../turns/value.hpp"

namespace tokenstop::testing::detail::turns {

/// Reads the arguments that a parser gave, as strictly as a client would. It is here so that the
/// harness needs no JSON library.
class JsonReader {
 public:
  static std::optional<Value> read_object(std::string_view text) {
    JsonReader reader(text);
    Value value;
    const bool is_object = tokenstop::detail::is_utf8(text) && reader.read(value, 0) &&
                           value.type == Type::Object && reader.rest_.empty();
    return is_object ? std::optional(std::move(value)) : std::nullopt;
  }

 private:
  explicit JsonReader(std::string_view text) : rest_(text) {}

  bool take(std::string_view text) {
    if (!tokenstop::detail::begins_with(rest_, text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  bool take_digits() {
    const std::size_t count = (std::min)(rest_.find_first_not_of("0123456789"), rest_.size());
    rest_.remove_prefix(count);
    return count != 0;
  }

  /// A value and the blanks round it.
  bool read(Value& value, std::size_t depth) {
    rest_ = tokenstop::detail::skip_blanks(rest_);
    const bool is_read = take("\"")  ? read_string(value)
                         : take("[") ? read_items(value, Type::Array, depth)
                         : take("{") ? read_items(value, Type::Object, depth)
                                     : read_scalar(value);
    rest_ = tokenstop::detail::skip_blanks(rest_);
    return is_read;
  }

  bool read_items(Value& value, Type type, std::size_t depth) {
    const std::string_view close = type == Type::Array ? "]" : "}";
    value.type = type;
    rest_ = tokenstop::detail::skip_blanks(rest_);
    if (take(close)) return true;
    for (bool has_more = depth < 64; has_more; has_more = take(",")) {
      Value key{Type::String};
      if (type == Type::Object && !(read(key, depth + 1) && key.type == Type::String && take(":")))
        return false;
      if (!read(value.items.emplace_back(), depth + 1)) return false;
      value.items.back().key = key.text;
    }
    return take(close);
  }

  bool read_scalar(Value& value) {
    const std::string_view start = rest_;
    value.type = take("null")                    ? Type::Null
                 : take("true") || take("false") ? Type::Boolean
                                                 : Type::Integer;
    if (value.type == Type::Integer) {
      take("-");
      if (!take("0") && !take_digits()) return false;
      const std::size_t after_integer = rest_.size();
      if (take(".") && !take_digits()) return false;
      const bool has_exponent =
          take("e-") || take("e+") || take("e") || take("E-") || take("E+") || take("E");
      if (has_exponent && !take_digits()) return false;
      if (rest_.size() != after_integer) value.type = Type::Number;
    }
    value.text = start.substr(0, start.size() - rest_.size());
    return true;
  }

  bool read_string(Value& value) {
    value.type = Type::String;
    while (!take("\"")) {
      if (take("\\u")) {
        if (!read_code_point(value.text)) return false;
        continue;
      }
      const bool is_escaped = take("\\");
      if (rest_.empty() || static_cast<unsigned char>(rest_[0]) < 0x20) return false;
      const std::size_t named = std::string_view("\"\\/bfnrt").find(rest_[0]);
      if (is_escaped && named == std::string_view::npos) return false;
      value.text += is_escaped ? "\"\\/\b\f\n\r\t"[named] : rest_[0];
      rest_.remove_prefix(1);
    }
    return true;
  }

  bool read_code_point(std::string& text) {
    const auto read_hex = [&](std::uint32_t& code) {
      const char* end = rest_.data() + (std::min<std::size_t>)(rest_.size(), 4);
      return std::from_chars(rest_.data(), end, code, 16).ptr - rest_.data() == 4 &&
             take(rest_.substr(0, 4));
    };
    std::uint32_t code = 0;
    if (!read_hex(code)) return false;
    if (std::uint32_t low = 0; code >> 10U == 0x36) {
      if (!take("\\u") || !read_hex(low) || low >> 10U != 0x37) return false;
      code = (code - 0xD7C0) << 10U | (low & 0x3FFU);
    }
    if (code >> 10U == 0x37) return false;  // the second half of a pair, alone
    unsigned left = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(left == 0 ? code : (0xFF80U >> left | code >> (6 * left)) & 0xFFU);
    while (left-- != 0) text += static_cast<char>(0x80U | (code >> (6 * left) & 0x3FU));
    return true;
  }

  std::string_view rest_;
};

}  // namespace tokenstop::testing::detail::turns
